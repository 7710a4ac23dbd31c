"""Ordinary Python that the sandbox's interpreter, Monty, lacks, and what it still cannot run."""
