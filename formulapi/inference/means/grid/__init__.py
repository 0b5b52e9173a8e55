"""The reference grid, and the rows of the model matrix that average over it. It is never built in full."""
