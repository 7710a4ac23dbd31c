"""The bidder's prompts. All requests start with the same text, which prefix caches can reuse."""

from stridelab.agents.base.prompts import Prompt

SYSTEM = Prompt("bdi-system", "You are a bidder, and you want to outdo your rivals.\n\n{rules}")
REQUEST = Prompt("bdi-request", "{instance}\n\n{lessons}\n\nYour books: {books}\n\n{task}")
LESSONS = Prompt("bdi-lessons", "Your lessons from earlier auctions:\n{lessons}")
INTENTION = Prompt(
    "bdi-intention", "Your priorities (1 can be given up, 2 if money allows, 3 top): {priorities}"
)

PLAN = Prompt(
    "bdi-plan",
    """
{intention}

Decide how to spread your money. Reason in one short paragraph, then end with a JSON object that \
gives each item a priority: 1 can be given up, 2 if money allows, 3 top. The items left are {items}.
""",
)
PLAN_REMINDER = Prompt(
    "bdi-plan-reminder", "End with a JSON object that maps each of {items} to 1, 2 or 3."
)

BID = Prompt("bdi-bid", "{intention}\n\n{bidding}\n{question} {format}")
BID_FORMAT = Prompt(
    "bdi-bid-format",
    'Reason in a sentence or two, then end with the line "Answer: withdraw" or "Answer: bid '
    'AMOUNT", in whole dollars.',
)

BELIEF = Prompt(
    "bdi-belief",
    """
{sales}

Note briefly what this says about your rivals, then end with your books brought up to date, as \
JSON of the same form. In winning_bids, map each item that a bidder has won to its price.
""",
)
BELIEF_REMINDER = Prompt(
    "bdi-belief-reminder",
    "End with a JSON object that has remaining_budget, total_profits and winning_bids.",
)
CORRECTION = Prompt(
    "bdi-correction", "You are wrong about {wrong}. The truth is {truth}\nWrite your books again."
)

LEARN = Prompt(
    "bdi-learn",
    """
The auction is over.
{sales}
Profits: {profits}.

Write up to {count} short lessons for auctions with other items and rivals. Keep the earlier \
lessons that still hold. {format}
""",
)
LEARN_FORMAT = Prompt("bdi-learn-format", 'End with JSON of the form {"lessons": ["...", "..."]}.')
