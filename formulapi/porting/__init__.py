"""Ports R scripts to Python: statement by statement, and only what is known to give the same numbers."""
