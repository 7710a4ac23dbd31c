"""The one place where replies become actions. A move is never guessed.

The answer must be the reply's last word. Whatever follows it could take it back, in any language,
so only markup, a message to the other side or the same value again may follow. Likewise a value is
read only when every word around it is known to be harmless, so that a range, a negation or a
condition is sent back rather than searched for a number.

Patterns see a whole reply only through bounded repeats, and a value only up to `LONGEST_VALUE`, so
time is linear in the reply.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from unicodedata import normalize

from stridelab.agents.base.asides import is_only_a_reason, points_elsewhere
from stridelab.core.spaces import Action, Amount, OneOf, Space, Text, Vector
from stridelab.errors import DecisionError, shorten
from stridelab.models.protocol import Reply
from stridelab.models.thinking import control_token_in, split_reasoning
from stridelab.text.mixtures import stated_probabilities
from stridelab.text.numerals import is_ratio, readings

LONGEST_VALUE = 400
LONGEST_ITEM = 60

_ANSWER_WORDS = (
    "answer|antwort|antwoord|respuesta|resposta|risposta|réponse|odpowiedź|ответ|उत्तर"
    "|答案|回答|解答|答え|정답|답변"
)
_REVISING_WORDS = "final|revised|corrected|updated|amended|new|actual|real"
"""Both only find labels. A reply with a label of other words is sent back."""

_MARKS = r"(?:[^\w\n]|_){0,20}+"
_COLON = r"""[ \t*_`"'}\]]{0,8}+[:\uff1a](?:[*_]{1,3}(?=\s|$))?"""
_ANSWER = re.compile(
    rf"(?:^(?:\d{{1,2}}[.)])?{_MARKS}(?:(?:boxed|text|textbf)\{{){{0,2}}|[.!?] [ *]{{0,4}}|。)"
    rf"(?:(?:so|thus|therefore),? )?(?:my |the )?(?:(?:{_REVISING_WORDS})[ _]|最终){{0,2}}"
    rf"(?:{_ANSWER_WORDS})(?: is| finale?|是)?{_COLON}"
    rf"|^{_MARKS}(?:(?:so|thus|therefore),? )?(?:my|the) (?:final )?answer is |<answer>",
    re.IGNORECASE | re.MULTILINE,
)
_MESSAGE = re.compile(rf"{_MARKS}(?:(?:{_REVISING_WORDS}) )?message{_COLON}", re.IGNORECASE)
_FRAME = " \t\r\n`$\\[]*"
"""What fences and display mathematics put around a value that has lines of its own."""
_ONLY_MARKUP = re.compile(r"""(?:[\s`*_$\\\[\](){}<>#=|"'.,-]|/answer)*+""")

_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_MARKUP = re.compile(
    r"\\(?:boxed|text(?:bf|it|tt|sf)?|math(?:rm|bf|it|tt|sf)|displaystyle|left|right)\b"
    r"|\\[()\[\]!]|\\(?=[$%_])"
    r"|</?(?:answer|b|strong|em|code)>|(?<!\d)\*+|\*++(?! ?\d)|[`\"\u201c\u201d«»「」{}]"
)
_BETWEEN_DIGITS = re.compile(rf"(?<=\d)(?:{_MARKUP.pattern})++(?=\d)")
_LATEX_SPACE = re.compile(r"\\[,;: ]|(?<=[a-z}])~(?=[a-z\\])")
_LOOK_ALIKES = str.maketrans("\u2212\u2013\u2019\u2018\u3002", "--''.")
_BRACKETS = {"[": "]", "(": ")", "<": ">", "$": "$", "'": "'", "_": "_"}

_LEAD_IN = re.compile(
    r"value ?[=:] ?"  # The prompt's own placeholder, taken for a label.
    r"|(?:i(?:'ll|'d| will| would)? )?(?:(?:choose|decide|want) to |(?:choose|pick|select) )?"
)
_BEFORE_NUMBER = re.compile(
    r"(?:(?:send|give|return|offer|propose|bid|play|take)(?: back)? "
    r"(?:(?:the other player|them|him|her) )?)?"
    r"(?:(?:an? |the )?(?:action|option|cell|price|amount|bid|offer)(?: of | ?[=:#] ?| ))?"
)
_OBJECT = re.compile(
    r"(?: back)?(?: to)? (?:it|them|him|her|(?:the|this|your|their) "
    r"(?:offer|price|deal|bet|proposal|trustee|trustor|sender|buyer|seller|other player))$"
)
_SUBJECT = re.compile(r"i(?:'ll|'d| will| would)? ")
_WITH_ASIDE = re.compile(r"(.+) [(\[](.+)[)\]]")
_PAUSE = re.compile(r"[,:] | - (?!\d)| ?\u2014 ?| ?[(\[](?=.*[)\]]$)|[)\]]$")
_BLANK = re.compile(r"value|[nxy]|[\W_]*")


def usable_text(reply: Reply) -> str:
    """The reply without its reasoning, or a `DecisionError` if that is not whole and plain."""
    if reply.finish == "overflow":
        raise DecisionError("overflow", reply.detail or "the prompt overflows the context window")
    if reply.finish == "truncated":
        raise DecisionError("truncated", "it was cut off at the token limit, so be briefer")
    if reply.finish == "refused":
        raise DecisionError("refused", "it was a refusal, but this is only a game")
    if not (text := _visible(reply.text)).strip():
        raise DecisionError("empty", "it was empty")
    return text


def answer_format(space: Space) -> str:
    """The sentence that tells a model how to end its reply."""
    return f'End with a line "Answer: VALUE", where VALUE is {space.describe()}.'


def labelled(text: str, label: str) -> str | None:
    """What follows the last line that starts with `label:`, such as `Message: ...`."""
    line = rf"^{_MARKS}(?:(?:{_REVISING_WORDS}) )?{label}{_COLON}(.*)$"
    found = re.findall(line, split_reasoning(text)[0], re.IGNORECASE | re.MULTILINE)
    return found[-1].strip().strip("*").strip() if found else None


def labelled_to_end(text: str, label: str) -> str | None:
    """`labelled`, with the lines below it up to any answer."""
    line = rf"^{_MARKS}(?:(?:{_REVISING_WORDS}) )?{label}{_COLON}"
    _, *others = re.split(line, split_reasoning(text)[0], flags=re.IGNORECASE | re.MULTILINE)
    if not others:
        return None
    opening, *below = others[-1].split("\n")
    kept = takewhile(lambda each: not _ANSWER.match(each), below)
    return "\n".join([opening, *kept]).strip().strip("*").strip()


def last_json_object(text: str) -> str:
    """The source of the last JSON object in `text`.

    If that one is broken, an earlier draft never stands in for it. The result is then all from
    the first brace to the last, for a parser to say what is wrong, or empty if there is none.
    """
    decoder, found, start = json.JSONDecoder(), "", text.find("{")
    while start >= 0:
        try:
            end = decoder.raw_decode(text, start)[1]
            found = text[start:end]
        except RecursionError:
            raise DecisionError("unreadable", "its JSON is nested too deeply") from None
        except ValueError:
            found, end = "", start + 1
        start = text.find("{", end)
    if found or "{" not in text:
        return found
    outermost = text[text.find("{") : text.rfind("}") + 1]
    return outermost if text.rfind("{") < text.rfind("}") else ""


def read_action(text: str, space: Space) -> Action:
    """The legal action after the reply's last `Answer:`, or in a reply that is just a value."""
    text = _visible(text)
    start = _answer_start(text)
    if start is None:
        return _unlabelled_action(text, space)
    answer, rest = _answer_and_rest(text[start:], space)
    if not answer.strip():
        raise DecisionError("unreadable", 'nothing follows "Answer:"')
    action = read_value(answer, space)
    for line in dict.fromkeys(rest.split("\n")):
        if not (_ONLY_MARKUP.fullmatch(line) or _MESSAGE.match(line) or _says(line, action, space)):
            raise DecisionError(
                "unreadable",
                f"it goes on after its answer, with {shorten(line.strip())!r}. Put all reasoning "
                "first, and write nothing after the answer",
            )
    return action


def _answer_and_rest(text: str, space: Space) -> tuple[str, str]:
    """Part what follows an answer's label: the value is on that line, or else in a block below."""
    text, _, after_tag = text.partition("</answer>")
    line, _, below = text.partition("\n")
    is_text = isinstance(space, Text)
    if line.strip(" \t\r*" if is_text else _FRAME):
        answer, rest = line.strip().strip("*") if is_text else line, below
    elif below.lstrip().startswith("```"):
        answer, _, rest = below.lstrip().partition("\n")[2].partition("```")
    elif is_text:
        answer, rest = below, ""
    else:
        answer, _, rest = below.replace("$$", "").strip().partition("\n\n")
    return answer.strip(), f"{rest}\n{after_tag}"


def _says(line: str, action: Action, space: Space) -> bool:
    try:
        return read_value(line.replace("$$", ""), space) == action
    except DecisionError:
        return False


def read_value(text: str, space: Space) -> Action:
    """The legal action that `text` states and nothing else, as a person would type it."""
    text = text.strip()
    if isinstance(space, OneOf) and text in space.options:
        return text
    if isinstance(space, OneOf) and (action := _list_or_mixture(text, space)) is not None:
        return action
    if isinstance(space, Vector):
        return space.check(_numbers(text, space))
    if not isinstance(space, OneOf | Amount):
        return space.check(text)
    value = _scalar(_plain(text), space) if len(text) <= LONGEST_VALUE else None
    if value is None:
        raise _unreadable(text, space)
    return space.check(value)


def _list_or_mixture(text: str, space: OneOf) -> Action | None:
    """An option that is itself a list, or a probability for each option where that is allowed."""
    text = text.strip("`*$. \n")
    if "," in text:
        with suppress(DecisionError):
            return OneOf(options=space.options).check(text)
    pairs = stated_probabilities(text) if space.mixable else None
    # A single pair without braces is more likely a label and a value, as in `offer: 1`.
    return space.check(text) if pairs and (pairs[1:] or text.startswith("{")) else None


def _visible(text: str) -> str:
    text = split_reasoning(text)[0]
    if token := control_token_in(text):
        # The token is not quoted whole, since a server would take it for a real one.
        name = re.sub(r"\W+", " ", token).strip()
        raise DecisionError("unreadable", f"it holds a control token ({name}): write plain text")
    return text


def _unlabelled_action(text: str, space: Space) -> Action:
    """The action in a reply that is only a value, or whose last line is a boxed value."""
    last = text.rstrip(_FRAME).rpartition("\n")[2].replace("$$", "")
    if not isinstance(space, Text):
        with suppress(DecisionError):
            return read_value(last if "\\boxed" in last else text, space)
    raise DecisionError("unreadable", 'it has no line "Answer: VALUE"')


def _answer_start(text: str) -> int | None:
    """Where the last answer begins. Words said to the other side never displace an answer."""
    start, offset = None, 0
    for line in text.split("\n"):
        if start is None or not _MESSAGE.match(line):
            for label in _ANSWER.finditer(line):
                start = offset + label.end()
        offset += len(line) + 1
    return start


def _plain(text: str) -> str:
    """`text` in lower case, without markup or the brackets and full stop around it."""
    text = _LATEX_FRACTION.sub(r"{\1 over \2}", normalize("NFC", text).translate(_LOOK_ALIKES))
    # Two numbers must not become one when the markup between them goes.
    text = _MARKUP.sub("", _BETWEEN_DIGITS.sub("|", _LATEX_SPACE.sub(" ", text)))
    text = " ".join(text.casefold().split())
    while not text.endswith("..") and (text := text.rstrip(".! ")):
        if len(text) < 2 or _BRACKETS.get(text[0]) != text[-1]:
            break
        text = text[1:-1].strip()
    return text


def _scalar(text: str, space: OneOf | Amount) -> str | float | None:
    options = space.options if isinstance(space, OneOf) else space.alternatives
    names = [option for option in options if isinstance(option, str)]

    def stated(phrase: str) -> str | float | None:
        return _stated(_plain(phrase), names, space)

    if (value := stated(text)) is not None:
        return value
    if (parts := _WITH_ASIDE.fullmatch(text)) and (value := stated(parts[1])) is not None:
        others = [_plain(str(option)) for option in options if option != value]
        has_amounts = isinstance(space, Amount) or any(re.search(r"\d", o) for o in others)
        move, aside = _plain(str(value)), _plain(parts[2])
        is_reason = is_only_a_reason(aside, move, others, has_amounts=has_amounts)
        is_initial = aside.isalpha() and [o for o in (move, *others) if o[:1] == aside] == [move]
        is_repeated = (is_initial or stated(aside) == value) and f"{move} {aside}" not in others
        return value if is_reason or is_repeated else None
    # One clear word that names no option is an illegal move rather than an unreadable one.
    is_word = re.fullmatch(r"\w+", text) and not _BLANK.fullmatch(text)
    return text if is_word and isinstance(space, OneOf) else None


def _stated(phrase: str, names: Sequence[str], space: OneOf | Amount) -> str | float | None:
    """The option or number in a phrase such as `5`, `I accept the offer` or `send $5 to them`."""
    plain = {name: _plain_option(name) for name in names}
    said = _after(_LEAD_IN, phrase)
    core = _OBJECT.sub("", said)
    bare = _after(_BEFORE_NUMBER, core)
    value: str | float | None
    for wording in (phrase, _after(_SUBJECT, phrase), said, core, bare):
        if alike := _named(_spaced(wording), plain):
            value = alike[0] if len(alike) == 1 else None
            break
    else:
        value = None if _may_be_a_position(core, space) else _number(bare, space)
    move = plain[value] if isinstance(value, str) else bare
    return None if phrase != move and points_elsewhere(phrase, move, plain.values()) else value


def _named(wording: str, plain: Mapping[str, str]) -> list[str]:
    """The options that `wording` spells: exactly, in the past tense, or as in `raise (big)`."""
    if not plain or wording in plain.values():
        return [name for name, text in plain.items() if text == wording]
    first, *later = _parts(wording)
    # In `check, raise` and `no, raise` the last part may be the move.
    if any(part in plain.values() for part in later):
        return []
    joined = " ".join([first, *later])
    return [
        name
        for name, text in plain.items()
        if joined == " ".join(_parts(text)) or (text[2:] and wording in (f"{text}ed", f"{text}d"))
    ]


def _parts(wording: str) -> list[str]:
    return [part.strip() for part in _PAUSE.split(wording) if part.strip()] or [""]


def _may_be_a_position(phrase: str, space: OneOf | Amount) -> bool:
    """Among 2, 4 and 6, `option 2` could be either of the first two."""
    found = re.fullmatch(r"option #?(\d{1,6})", phrase)
    if not (found and isinstance(space, OneOf)):
        return False
    at, options = int(found[1]), space.options
    return 0 < at <= len(options) and found[1] not in map(str, options[at - 1 : at + 1])


def _number(text: str, space: OneOf | Amount) -> float | None:
    """The number that `text` states. Of two readings, as of `1.250`, it is the one that is legal.

    `45%` and `1/3` are read only from 0 to 1: elsewhere they could be a part of any total.
    """
    if is_ratio(text) and not (isinstance(space, Amount) and space.low >= 0 and space.high <= 1):
        return None
    found = {} if text.endswith(",") else readings(text, prose=True)
    # Nobody writes six as 6,000.
    numbers = [found["."]] if ",000" in text and "." in found else [*dict.fromkeys(found.values())]
    legal = [number for number in numbers if _is_legal(number, space)]
    # Prompts are in English, where 1,250 has one meaning. Only the form `1,250 €` is foreign.
    if len(legal) > 1 and ("," not in text or text.endswith("€")):
        small, large = sorted(legal, key=abs)
        fault = f"{text!r} could mean {small:.10g} or {large:.10g}"
        raise DecisionError("unreadable", f"{fault}: write {small:.4f} or {large:.10g}")
    return next(iter(legal or numbers), None)


def _is_legal(number: float, space: Space) -> bool:
    try:
        space.check(number)
    except DecisionError:
        return False
    return True


def _numbers(text: str, space: Vector) -> list[float]:
    if len(text) <= LONGEST_VALUE + LONGEST_ITEM * space.size:
        listed = _plain(text)
        separator = ";" if ";" in listed else "," if "," in listed else " "
        items = [item.strip().removeprefix("and ") for item in listed.split(separator)]
        bounds = Amount(low=space.low, high=space.high)
        numbers = [_number(item, bounds) for item in items if len(item) <= LONGEST_ITEM]
        is_grouped = any(re.match(r"0\d", item) for item in items)  # As the 000 of 1,000 is.
        if len(numbers) == len(items) and None not in numbers and not is_grouped:
            return [number for number in numbers if number is not None]
    raise _unreadable(text, space)


def _after(prefix: re.Pattern[str], text: str) -> str:
    found = prefix.match(text)
    return text[found.end() :] if found else text


@lru_cache(maxsize=4096)
def _plain_option(name: str) -> str:
    return _spaced(_plain(name))


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", name)


def _unreadable(text: str, space: Space) -> DecisionError:
    fault = f"{shorten(text)!r} is not one definite value: give {space.describe()}, and no more"
    return DecisionError("unreadable", fault)
