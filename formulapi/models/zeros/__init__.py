"""Counts in two parts: zero-inflated and hurdle models."""
