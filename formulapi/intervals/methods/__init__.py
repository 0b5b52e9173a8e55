"""One module for each method of making an interval, and the choice between them."""
