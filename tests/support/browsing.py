"""What a person does in a browser."""

PHONE = {"width": 360, "height": 700}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def fill(page, **fields):
    """Type a game's parameters."""
    for name, text in fields.items():
        page.locator(f"[name='set.{name}']").fill(str(text))


def seat(page, **agents):
    for role, agent in agents.items():
        page.get_by_label(f"Who plays {role}", exact=True).select_option(agent)


def answer(page, text, button):
    page.get_by_label("Your answer").fill(str(text))
    press(page, button)
