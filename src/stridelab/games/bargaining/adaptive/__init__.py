"""What the agent `adaptive` believes of a bargainer, and its best response."""
