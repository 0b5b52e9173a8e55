"""Many fits of one call: to each group of rows, or to each of several responses."""
