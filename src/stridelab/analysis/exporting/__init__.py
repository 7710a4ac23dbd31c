"""Stored runs as flat rows and as training data."""
