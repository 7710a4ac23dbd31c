"""What the agent `adaptive` learns of the rivals in sealed auctions, and how it then bids."""
