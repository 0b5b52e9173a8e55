"""Least squares by a blockwise QR."""
