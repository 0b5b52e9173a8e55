"""Interval regression."""
