"""Detects a server that dropped part of a prompt without saying so, as Ollama does."""

import re

from stridelab.errors import RunStoppedError
from stridelab.models.protocol import Reply, Request
from stridelab.models.providers import Endpoint

ADVICE = (
    "Its context is too small: restart the server with a larger one "
    "(for Ollama, OLLAMA_CONTEXT_LENGTH=32768), then resume"
)
SMALLEST_CONTEXT = 1000
CHARACTERS_PER_TOKEN = 5
"""More than any tokenizer manages on these prompts."""

# Tokenizers cut at least this finely: a word with the mark before it, three digits, a run of marks.
_PIECE = re.compile(r"[^\w\s]*+[^\W\d_]+|\d{1,3}|[^\w\s]+")


def check_whole_prompt_read(endpoint: Endpoint, request: Request, reply: Reply) -> None:
    """Stop the run if the server counted fewer prompt tokens than any tokenizer could."""
    cuts, counted = endpoint.provider.cuts_prompts, reply.prompt_tokens
    if cuts == "never" or not counted:
        return
    characters = sum(len(message.text) for message in request.messages)
    # An unknown server may count loosely, so only a large shortfall at a plausible size counts.
    if cuts == "perhaps" and not SMALLEST_CONTEXT <= counted < characters / CHARACTERS_PER_TOKEN:
        return
    fewest = sum(len(_PIECE.findall(message.text)) for message in request.messages)
    if fewest > SMALLEST_CONTEXT and counted < 0.9 * fewest:
        raise RunStoppedError(
            f"{endpoint.name} read only {counted:,} tokens of a prompt that has about "
            f"{fewest:,} or more. {ADVICE}"
        )
