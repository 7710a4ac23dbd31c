"""Exact methods over any finite game. They know no particular game."""
