"""Searches for the best subsets of the columns of a triangular factor."""
