"""A model writes the situation as a game, code checks it against the text, and a solver answers."""
