"""Robust regression by M-estimation."""
