"""Decisions made elsewhere, such as by human subjects, as stored runs."""
