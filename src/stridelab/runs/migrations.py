"""Reads what earlier formats stored, in today's terms.

A migration goes by what a record holds and not by the file's version, which damage can destroy.
"""

import json

from stridelab.runs.experiment import Experiment


def stored_experiment(text: str) -> Experiment:
    """The experiment of a run in any format. A damaged one raises a `ValueError`."""
    data = json.loads(text)
    if isinstance(data, dict):
        data.pop("edition", None)  # Format 1 named the wording of its prompts.
    return Experiment.model_validate(data)
