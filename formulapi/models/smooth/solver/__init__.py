"""Penalised regression, and the choice of its smoothing parameters."""
