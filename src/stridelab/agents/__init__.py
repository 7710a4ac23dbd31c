"""The agent designs, one file each, grouped by how they decide."""
