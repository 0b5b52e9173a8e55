"""Iteratively reweighted least squares, with its distributions and links."""
