"""R's vectors, factors, names and tables of counts, outside a formula."""
