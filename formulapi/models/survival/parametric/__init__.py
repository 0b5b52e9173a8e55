"""Linear models of a censored response: `survreg`, and its Gaussian cases `intreg` and `tobit`."""
