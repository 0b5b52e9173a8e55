"""Linear models of several responses."""
