"""`plm`, with its covariances and tests."""
