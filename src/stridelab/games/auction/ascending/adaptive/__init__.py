"""What the agent `adaptive` learns of the rivals in the open auction, and how it then bids."""
