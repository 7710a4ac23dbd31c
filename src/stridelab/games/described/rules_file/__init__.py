"""Rules files: read on the host, run only in the sandbox, and turned into a game tree."""
