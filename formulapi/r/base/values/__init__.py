"""R's rules for vectors, matrices, lists and data frames, where NumPy's and pandas' differ."""
