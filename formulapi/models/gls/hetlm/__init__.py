"""Linear models with a model of the variance."""
