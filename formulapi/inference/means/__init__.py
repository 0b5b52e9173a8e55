"""Marginal means, their contrasts and tests, and marginal effects, for any model with a linear basis."""
