"""Several fits side by side, as in the regression table of a paper."""
