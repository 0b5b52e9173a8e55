"""The linear program of quantile regression."""
