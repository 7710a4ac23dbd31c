"""The answer to a described game, in a form that a person can act on."""
