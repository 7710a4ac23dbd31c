"""`ask`: a model answers a request in plain words with tools, and code checks its answer."""
