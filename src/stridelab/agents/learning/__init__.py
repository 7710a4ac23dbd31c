"""Agents that carry memories or lessons from one decision or trial to the next."""
