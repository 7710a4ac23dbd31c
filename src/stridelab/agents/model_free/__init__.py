"""Agents that use no model: baselines, exact players and people."""
