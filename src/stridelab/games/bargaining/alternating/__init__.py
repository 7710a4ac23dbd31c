"""The solver, scores and operations of the games in which the two sides take turns to offer."""
