"""Gambit files, payoff tables and OpenSpiel's games, each read straight into a tree."""
