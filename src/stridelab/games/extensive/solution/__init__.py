"""The answer to a game in extensive form, in a shape that a person can act on."""
