"""Separates a model's private reasoning from its reply, where a server left them in one text."""

import re
from typing import NamedTuple


class Markers(NamedTuple):
    """Regular expressions for how a family of models marks its reasoning. Case is ignored."""

    opens: str
    closes: str
    closes_only_if_open: str = "(?!)"
    """For a marker that means something else outside reasoning."""


def _tag(name: str) -> Markers:
    return Markers(f"<{name}>", f"</{name}>")


_HARMONY_TURN = r"(?:<\|end\|>\s{0,9})?(?:<\|start\|>assistant[^<\n]{0,80})?<\|channel\|>"
_HARMONY_BODY = r"(?:[^<\n]{0,80}<\|constrain\|>)?[^<\n]{0,80}<\|message\|>"
_GRANITE_RESPONSE = r"here(?: is|'s) my response:"

FAMILIES = {
    # Also with a prefix or suffix, as in Seed's <seed:think> and MiniMax's <mm:think>.
    "DeepSeek, Qwen, GLM": _tag(r"(?:\w{1,20}[:_])?think(?:ing)?(?::\w{1,20})?"),
    "EXAONE": _tag("thoughts?"),
    "prompted to reason": _tag("reason(?:ing)?"),
    "prompted to take notes": _tag("scratch_?pad"),
    "Mistral": Markers(r"\[think\]", r"\[/think\]"),
    "Kimi": Markers("◁think▷", "◁/think▷"),
    "Gemma": Markers(r"<\|channel>(?:thought)?", r"<channel\|>"),
    "MedGemma": Markers("<unused94>(?:thought)?", "<unused95>"),
    "Command": Markers(r"<\|start_thinking\|>", r"<\|end_thinking\|>"),
    "Apertus": Markers(r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    "OpenThinker": Markers(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    "Apriel": Markers("(?!)", r"\[begin final response\]"),
    "Granite": Markers(
        rf"\A\s*here(?: is|'s) my thought process:(?=(?s:.*){_GRANITE_RESPONSE})",
        "(?!)",
        _GRANITE_RESPONSE,
    ),
    # Every channel but `final` is private.
    "gpt-oss": Markers(
        rf"{_HARMONY_TURN}(?!final)(?:{_HARMONY_BODY})?",
        rf"{_HARMONY_TURN}final(?:{_HARMONY_BODY})?",
        r"<\|(?:end|call)\|>(?:\s{0,9}<\|start\|>assistant(?:<\|message\|>|(?= ?to=|<\|channel)))?",
    ),
    "gpt-oss without its special tokens": Markers(
        r"(?-i:\Aanalysis(?=[A-Z]))", r"(?-i:assistantfinal)"
    ),
}

_AROUND_THE_REPLY = re.compile(
    r"<\|(?:(?:start|end)_(?:response|text)|(?:begin|end)_of_(?:solution|box))\|>"
    r"|\[end final response\]|</?response>",
    re.IGNORECASE,
)
_END_OF_TURN = (
    *("<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>"),
    *("<|end|>", "<|return|>", "<|eos|>", "<|end_of_turn|>", "<|END_OF_TURN_TOKEN|>"),
    *("<|assistant_end|>", "<|im_assistant|>", "<|user|>", "<|endofturn|>", "[|endofturn|]"),
    *("<end_of_turn>", "<turn|>", "<eos>", "</s>", "<seed:eos>", "<|end_of_sentence|>"),
    "<\uff5cend\u2581of\u2581sentence\uff5c>",
)
_CONTROL_TOKEN = re.compile(
    r"<[|\uff5c][^\n<>]{1,60}[|\uff5c]>|<\|[\w/]{1,40}>|<[\w/]{1,40}\|>|\[\|\w{1,40}\|\]"
    r"|◁[^\s◁]{1,40}▷|</?[a-z]{2,20}:[a-z_]{2,40}>|</s>|</?tool_call>"
    r"|<(?:(?:start|end)_of_\w{1,20}|(?:unused|extra_id_|SPECIAL_)\d{1,5}|[be]os)>"
    r"|\[/?(?:INST|TOOL_CALLS|SYSTEM_PROMPT)\]"
)

_ROLES = {
    f"{role}{number}": (role, family, pattern)
    for number, (family, markers) in enumerate(FAMILIES.items())
    for role, pattern in markers._asdict().items()
    if pattern != "(?!)"
}
_MARKER = re.compile(
    # The look-ahead passes quickly over characters that start no marker.
    rf"(?=[<\[◁ah]|\A)(?:{'|'.join(f'(?P<{key}>{role[2]})' for key, role in _ROLES.items())})",
    re.IGNORECASE,
)


def split_reasoning(text: str) -> tuple[str, str]:
    """Return the visible text, without any end-of-turn token after it, and the reasoning.

    Reasoning that is never closed runs to the end. A closing marker that was never opened makes
    all before it reasoning, since some chat templates put the opening one in the prompt.
    """
    visible: list[str] = []
    reasoning: list[str] = []
    opened: list[str] = []
    position = 0
    for marker in _MARKER.finditer(text):
        role, family, _ = _ROLES[str(marker.lastgroup)]
        if role == "closes_only_if_open" and family not in opened:
            continue
        (reasoning if opened else visible).append(text[position : marker.start()])
        position = marker.end()
        if role == "opens":
            opened += [] if family in opened else [family]
        elif family in opened:
            del opened[opened.index(family) :]
        elif not opened:
            reasoning += visible
            visible = []
    if position == 0:
        return _without_framing(text), ""
    (reasoning if opened else visible).append(text[position:])
    return _without_framing(_joined(visible)), _joined(reasoning)


def control_token_in(visible: str) -> str | None:
    """A special token that `split_reasoning` left, and that might mark reasoning or a new turn."""
    found = _CONTROL_TOKEN.search(visible)
    return found[0] if found else None


def without_control_tokens(text: str) -> str:
    """`text` with a zero-width space in each `<|im_end|>` and the like, so that it stays text."""
    return re.sub(r"<(?=\|\w{1,40}\|>)", "<\u200b", text)


def _without_framing(text: str) -> str:
    text = _AROUND_THE_REPLY.sub("", text)
    end = len(text.rstrip())
    if not text.endswith(_END_OF_TURN, 0, end):
        return text
    while token := next((token for token in _END_OF_TURN if text.endswith(token, 0, end)), None):
        end -= len(token)
        while end and text[end - 1].isspace():
            end -= 1
    return text[:end]


def _joined(pieces: list[str]) -> str:
    return "\n".join(filter(None, map(str.strip, pieces)))
