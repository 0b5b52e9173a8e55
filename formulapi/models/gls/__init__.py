"""Generalised least squares: linear models whose errors are correlated or differ in variance."""
