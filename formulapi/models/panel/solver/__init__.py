"""Absorbing factors, and least squares with or without instruments, on plain arrays."""
