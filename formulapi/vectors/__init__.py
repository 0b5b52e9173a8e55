"""R's functions that make vectors and factors, outside a formula."""
