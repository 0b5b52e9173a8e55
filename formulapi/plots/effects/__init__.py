"""Plots of marginal means along a predictor: interaction plots and effect displays."""
