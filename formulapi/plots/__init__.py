"""Plots of fits: diagnostics, fitted curves with their bands, and terms."""
