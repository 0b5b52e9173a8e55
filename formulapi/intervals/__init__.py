"""One module a method of making intervals."""
