"""Plots that check a model term by term, and those that come before it."""
