"""Additive models and smoothing splines."""
