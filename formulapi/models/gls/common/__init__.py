"""What gls and hetlm share: a linear mean, a covariance with parameters, and nlme's layout."""
