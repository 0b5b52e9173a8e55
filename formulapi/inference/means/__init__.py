"""Means of a factor's levels, and their differences."""
