"""Conducts one side of a real negotiation: code chooses each move and enforces the limits."""
