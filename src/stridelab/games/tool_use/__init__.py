"""A benchmark of tool use over the games' own operations."""

from stridelab.games.planning import FAMILY
from stridelab.games.tool_use.rules import ToolUse

__all__ = ["FAMILY", "ToolUse"]
