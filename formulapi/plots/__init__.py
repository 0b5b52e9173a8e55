"""Figures, drawn with matplotlib."""

from .diagnostics import plot_diagnostics
from .fit import plot_fit
from .quantiles import ppoints, qqline, qqnorm
from .terms import termplot

__all__ = ["plot_diagnostics", "plot_fit", "ppoints", "qqline", "qqnorm", "termplot"]
