"""Average marginal effects: slopes and differences of the predictions, averaged over the fitted rows."""
