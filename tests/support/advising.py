"""Scripted replies for `ask`. They test its checks and plumbing, and are no result."""

import json

from stridelab.models.scripted import ScriptedModel

LOT = "A first-price auction with 4 bidders and values up to $1,000. It is worth $800 to me."


def call(tool, **arguments):
    return f"Action: {tool}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


def inputs(**named):
    return [
        {"name": name, "value": value, "words": words} for name, (value, words) in named.items()
    ]


def task(**fields):
    return {"text": "the question", "status": "answered", "calls": [1], **fields}


def reply(*tasks):
    return json.dumps({"tasks": tasks})


def solve_lot(**changes):
    parameters = {"bidders": 4, "value": 800, "value_high": 1000, **changes}
    return call("solve", game="auction-first-price", parameters=parameters)


def lot_task(**changes):
    read = inputs(bidders=(4, "4 bidders"), value=(800, "$800"), value_high=(1000, "$1,000"))
    return task(**{"inputs": read, "value": 600, "advice": "Bid $600.", **changes})


def twice(*replies):
    """A model whose second formulation repeats its first."""
    return ScriptedModel([*replies, *replies])
