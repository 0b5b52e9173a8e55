"""Influence, collinearity and tests of residuals."""
