"""Models of ordered and unordered classes."""
