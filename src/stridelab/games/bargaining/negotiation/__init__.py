"""Bargaining over one price with private limits, outside options, costs, risk or no deadline."""
