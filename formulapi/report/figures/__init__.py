"""Figures of plain arrays and tables. matplotlib is imported only when drawing."""
