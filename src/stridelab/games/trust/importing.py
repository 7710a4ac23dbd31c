"""How the trust games appear in data that was collected elsewhere."""

from dataclasses import replace

from stridelab.core.recorded import DecisionColumn, ImportFormat
from stridelab.games.trust.agent_trust import read_results
from stridelab.games.trust.views import SENDER, TRUSTEE

_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_ALIASES = {
    SENDER: "subject",
    TRUSTEE: "partner",
    **dict.fromkeys(("amount", "amount_sent"), "sent"),
    "amount_returned": "returned",
    "trusted": "choice",
    "p": "probability",
}
_TRUST_OR_DECLINE = {
    **dict.fromkeys(("trust", *_YES), "trust"),
    **dict.fromkeys(("decline", "not trust", *_NO), "decline"),
}
_SHARE_OR_KEEP = {
    **dict.fromkeys(("share", *_YES), "share"),
    **dict.fromkeys(("keep", *_NO), "keep"),
}

AMOUNTS = ImportFormat(
    decisions=(DecisionColumn("sent", SENDER), DecisionColumn("returned", TRUSTEE)),
    aliases=_ALIASES,
    read_results=read_results,
)
REPEATED_AMOUNTS = replace(AMOUNTS, rounds_parameter="rounds")
CHOICES = replace(
    AMOUNTS,
    decisions=(
        DecisionColumn("choice", SENDER, _TRUST_OR_DECLINE),
        DecisionColumn("response", TRUSTEE, _SHARE_OR_KEEP),
    ),
)
