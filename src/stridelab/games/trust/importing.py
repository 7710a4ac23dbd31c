"""How the trust games appear in data that was collected elsewhere."""

from dataclasses import replace

from stridelab.files.recorded import DecisionColumn, ImportFormat
from stridelab.games.trust.agent_trust import read_results
from stridelab.games.trust.views import SENDER, TRUSTEE

_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_ALIASES = {
    SENDER: "subject",
    TRUSTEE: "partner",
    **dict.fromkeys(("amount_sent", "sent_amount", "transfer"), "sent"),
    **dict.fromkeys(("amount_returned", "returned_amount", "back_transfer"), "returned"),
    **dict.fromkeys(("sent_back", "sent_back_amount", "amount_sent_back"), "returned"),
    "trusted": "choice",
    "p": "probability",
}
_SENDERS = ("trustor", "truster", "investor", "dictator", "proposer")
_TRUSTEES = ("receiver", "recipient", "responder", "returner")
_TRUST_OR_DECLINE = {
    **dict.fromkeys(("trust", *_YES), "trust"),
    **dict.fromkeys(("decline", "not trust", *_NO), "decline"),
}
_SHARE_OR_KEEP = {
    **dict.fromkeys(("share", *_YES), "share"),
    **dict.fromkeys(("keep", *_NO), "keep"),
}

AMOUNTS = ImportFormat(
    decisions=(
        DecisionColumn("sent", SENDER, seat_aliases=_SENDERS),
        DecisionColumn("returned", TRUSTEE, seat_aliases=_TRUSTEES),
    ),
    aliases=_ALIASES,
    read_results=read_results,
)
REPEATED_AMOUNTS = replace(AMOUNTS, rounds_parameter="rounds")
CHOICES = replace(
    AMOUNTS,
    decisions=(
        DecisionColumn("choice", SENDER, _TRUST_OR_DECLINE, _SENDERS),
        DecisionColumn("response", TRUSTEE, _SHARE_OR_KEEP, _TRUSTEES),
    ),
)
