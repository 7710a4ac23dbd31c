"""Agents that call tools or an external planner."""
