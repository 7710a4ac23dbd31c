"""Agents that read the problem in words and answer in words."""
