"""R's generic functions, which forward to a fit or another result."""
