"""Newton's method, and the likelihoods that it maximises."""
