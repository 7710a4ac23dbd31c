"""Finds a change of mind in the text that follows an answer.

An explanation may mention other moves, as in "My first idea was 2". So a move counts where the
words around it choose it, after words that take the answer back, or alone in a short sentence that
favours it and explains nothing. The result is never played: it only has the reply sent back.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from stridelab.core.spaces import Action, Amount, OneOf, Space, Vector
from stridelab.errors import DecisionError
from stridelab.text.numerals import NUMBER_WORDS

ANSWER_WORDS = (
    "answer|antwort|antwoord|respuesta|resposta|risposta|réponse|odpowiedź|ответ|उत्तर"
    "|答案|回答|解答|答え|정답|답변"
)
REVISING_WORDS = "final|revised|corrected|updated|amended|new|actual|real"

_CONTEXT = 80
"""Characters on each side of a move that are searched for words that choose it."""

_SHORT_SENTENCE = 14
"""In words."""
_SEARCHED = 10_000
"""Characters at each end of a very long text."""

_NUMERAL = (
    r"(?<![a-z\d.])-?(?:\d++(?:[.,']\d++)*+|\.\d++)(?:k\b| ?%|/\d++)?"
    rf"|\b(?<!this )(?<!that )(?:{'|'.join(NUMBER_WORDS)})(?:[- ](?:{'|'.join(NUMBER_WORDS)}))?\b"
)
_LIST = r"[\[(][-\d.,;% ]{3,2000}+[\])]"
_DECORATION = re.compile(r"""[*_`"$€£]|\\(?:text(?:bf)?|math(?:rm|bf))\{|\\[()\[\]]?""")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。]")
_ITEM_NUMBER = re.compile(r"^\W{0,9}\d{1,2}[.)]\W{0,2} (?=\S)", re.MULTILINE)

_NOUN = "decision|choice|action|move|offer|bid|price|amount|proposal|response|verdict"
_VERB = (
    r"(?:send|give|return|offer|propose|bid|play|pick|select|choose|write|meant?|prefer"
    r"|go (?:with|for)|going with|settle on|opt for|sending|offering|bidding|choosing)"
)
_FILLER = r"(?: (?:to|be|them|it|back|an?|the|of|action|option|price|offer|bid))*"
_CHOOSES_NEXT = re.compile(
    rf"(?:boxed\{{|<answer>|(?:{ANSWER_WORDS})[^:\uff1a=]{{0,20}}(?:[:\uff1a=]|[是为は]|\b(?:is|be))"
    rf"|(?:{ANSWER_WORDS})(?: ?[-\u2013\u2014>→]+)?"
    rf"|(?:^\W*|\bmy |(?:{REVISING_WORDS}|best|optimal) )(?:{_NOUN})(?: ?[:=]| is| should be)"
    rf"|^\W*(?:{REVISING_WORDS}|correction|revision|update|edit|conclusion) ?:"
    r"|(?:\bi(?:'ll|'m|'d|'ve)?|\blet's|\blet me)"
    r"(?: (?!not|never|[cw]ould|can|might|may)[a-z]+){0,6}"
    rf" {_VERB}|^\W*(?:so,? )?(?:send|offer|bid|go with|going with)"
    r"|\bmake (?:it|that)|\b(?:chang|switch|rais|lower|revis|increas|reduc)\w* "
    r"(?:it |that |this |my \w+ )?to"
    rf"){_FILLER}[ (]*$"
)
_SAYS_I = re.compile(r"\b(?:i(?:'ll| will| shall| should)?|let's|let me)(?: now| just)? $")
_CHOOSES_PREVIOUS = re.compile(
    r"(?: dollars| euros)?,? (?:instead(?! of)|it is\b"
    r"|(?:is|seems|would be) (?:the |a )?(?:better|best|fairer|my (?:final|answer|choice)))"
)
_LEADS_TO_A_BARE_MOVE = re.compile(r"(?:^|\b(?:so|therefore|thus|hence))[^\w=]*$")
_ENDS_A_BARE_MOVE = re.compile(r"(?: dollars| euros)?\W*$")
_ANOTHER_OCCASION = re.compile(
    r"\b(?:if|unless|otherwise|when|once|next|later|future|only|their|previous|earlier|initial"
    r"|original|first|(?<!this )(?:round|step|state|turn))\b"
)
_TAKES_IT_BACK = re.compile(
    r"^\W*(?:(?:but|oh|ok|okay|well),? )?"
    r"(?:actually|wait|hold on|h+m+|oops|sorry|no[,.!:]|or|maybe|perhaps|better|rather)(?!\w| than)"
    r"|on (?:reflection|second thought)|(?:scratch|ignore|disregard) (?:that|the above)|my mind"
    r"|reconsider|rethink|correction|my mistake|i was wrong|\binstead\b(?! of)|thinking again"
    r"|(?:that|this)(?: is|'s| was| seems) (?:wrong|incorrect|too )"
)
_FAVOURS = re.compile(
    r"\b(?:think|feel|seem|sense|right\b|appropriate|fairer|pick|cho[io]|decid|decis|prefer|should"
    r"|correct|revis|chang|switch|final|meant|amend|optim|best|better (?!than|off)|(?:it|that) to)"
    r"|(?:[,:\u2014]| -) ?\S+\W*$|^\W*(?:\w+ ){0,2}[^\s)]+[.!]?$"
)
_EXPLAINS = re.compile(
    r"\b(?:they|other|opponent|rival|seller|buyer|trustee|was|were|had|considered|but i|why"
    r"|because|too|keeps?|kept|leaves?|left|remain\w*|payoffs?|expect\w*|utility|valu\w+|profit"
    r"|gains?|surplus|gets?|receiv\w+|gives?|total|result|range|costs?|worth|budget|limit|people"
    r"|m(?:ax|in)(?:imum)?|probability|confidence|discount|beats|pays?)\b|[=+%?]"
)
_OF_OTHERS = re.compile(r"\b(?:they|he|she|the (?:other|seller|buyer|trustee))\b[^,;:]*$")
_RULED_OUT = re.compile(
    r"\b(?:not|than|instead of|from|never)(?: \w+ing| send| offer| bid)? $|n't (?:\w+ )?$"
)


def other_move_chosen(
    text: str, answer: Action, space: Space, read: Callable[[str], Action]
) -> str | None:
    """How `text` writes a move other than `answer` that it goes on to choose, if it does.

    `read` turns the words for a move into an action, or raises `DecisionError`.
    """
    other, taken_back = None, False
    if len(text) > 2 * _SEARCHED:
        text = f"{text[:_SEARCHED]}\n{text[-_SEARCHED:]}"
    text = _ITEM_NUMBER.sub("", text.lower().replace("\u2019", "'"))
    for sentence in _SENTENCE_END.split(text):
        sentence = _DECORATION.sub("", sentence)
        taken_back = taken_back or bool(_TAKES_IT_BACK.search(sentence))
        about_now = taken_back or not _ANOTHER_OCCASION.search(sentence) or "boxed" in sentence
        moves = list(_moves_in(sentence, space)) if about_now else []
        is_terse = len(moves) == 1 and len(sentence.split()) <= _SHORT_SENTENCE
        suspect = taken_back or (
            is_terse and _FAVOURS.search(sentence) and not _EXPLAINS.search(sentence)
        )
        for move in moves:
            chosen = _is_chosen(move)
            if not (chosen or suspect):
                continue
            action = None
            with suppress(DecisionError):
                action = read(move[0])
            if action == answer:
                other = None if chosen else other
            elif action is not None or (chosen and not move[0].endswith("%")):
                other = move[0]
    return other


def _moves_in(sentence: str, space: Space) -> Iterator[re.Match[str]]:
    if isinstance(space, Vector):
        patterns = [_LIST]
    elif isinstance(space, Amount | OneOf):
        options = space.options if isinstance(space, OneOf) else (0, *space.alternatives)
        names = sorted((o.lower() for o in options if isinstance(o, str)), key=len, reverse=True)
        spelled = (re.escape(name).replace("_", "[_ ]?") for name in names)
        patterns = [rf"(?<!\w){name}(?!\w| that)" for name in spelled]
        patterns += [_NUMERAL] if len(names) < len(options) else []
    else:
        return
    for move in re.finditer("|".join(patterns), sentence):
        before = sentence[max(0, move.start() - _CONTEXT) : move.start()]
        if not (_RULED_OUT.search(before) or _OF_OTHERS.search(before)):
            yield move


def _is_chosen(move: re.Match[str]) -> bool:
    before = move.string[max(0, move.start() - _CONTEXT) : move.start()]
    after = move.string[move.end() : move.end() + _CONTEXT]
    return bool(
        _CHOOSES_NEXT.search(before)
        or _CHOOSES_PREVIOUS.match(after)
        or (move[0][0].isalpha() and _SAYS_I.search(before))
        or (_LEADS_TO_A_BARE_MOVE.search(before) and _ENDS_A_BARE_MOVE.match(after))
    )
