"""Numerical solvers: arrays in, arrays out. They know no formulas and no pandas."""
