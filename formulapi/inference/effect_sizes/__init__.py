"""Standardised sizes of effects, with their intervals."""
