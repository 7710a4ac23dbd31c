// Sends forms without leaving the page, so that a fault never costs what was typed or chosen.
// The server answers {error}, {go: address}, {html} for the element named by data-into, or {}.

async function send(address, body) {
  try {
    const response = await fetch(address, { method: "POST", body });
    const unreadable = { error: `The server failed (status ${response.status}).` };
    return await response.json().catch(() => unreadable);
  } catch {
    return { error: "The server cannot be reached. Try again in a moment." };
  }
}

export function explainChoices() {
  for (const select of document.querySelectorAll("[data-explains]")) {
    select.nextElementSibling.textContent = select.selectedOptions[0].title;
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const alert = form.querySelector(".alert");
  const body = new FormData(form, event.submitter);
  form.ariaBusy = "true";
  alert.textContent = "";
  const answer = await send(form.getAttribute("action"), body);
  if (answer.error || !("once" in form.dataset)) form.ariaBusy = null;
  if (answer.error) {
    alert.textContent = answer.error;
  } else if (answer.go) {
    location.assign(answer.go);
  } else if (answer.html) {
    const target = document.getElementById(form.dataset.into);
    target.innerHTML = answer.html;
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: "nearest" });
  }
});

// A result that can be acted on, such as an estimate, goes once what it came from has changed.
document.addEventListener("input", ({ target }) => {
  if (!target.form || !("clears" in target.form.dataset)) return;
  const result = document.getElementById(target.form.dataset.into);
  if (!result.contains(target)) result.replaceChildren();
});

// Which seats there are depends on the parameters.
let latestRefresh = 0;
document.addEventListener("change", async ({ target }) => {
  const source = target.closest("[data-refresh]");
  if (!source) return;
  const refresh = ++latestRefresh;
  const answer = await send(source.dataset.refresh, new FormData(target.form));
  if (refresh !== latestRefresh) return;
  target.form.querySelector(".alert").textContent = answer.error ?? "";
  if (answer.error) return;

  // Seats that remain are left alone: someone may be choosing in them by now.
  const container = document.getElementById(source.dataset.into);
  const fresh = Object.assign(document.createElement("div"), { innerHTML: answer.html });
  const shape = (place) => place.querySelector("select")?.name ?? "";
  const before = [...container.children];
  const kept = (place) => before.find((old) => shape(old) === shape(place)) ?? place;
  const after = [...fresh.children].map(kept);
  if (after.length !== before.length || after.some((place, index) => place !== before[index])) {
    container.replaceChildren(...after);
    explainChoices();
  }
});
