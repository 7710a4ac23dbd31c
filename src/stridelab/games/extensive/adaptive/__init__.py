"""What the agent `adaptive` learns of its opponents in a described game, and its response."""
