"""STRIDE agents, which compute with a game's operations, and their controls."""
