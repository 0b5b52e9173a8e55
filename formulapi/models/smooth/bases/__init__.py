"""From a term such as `s(x)` to its columns and penalties."""
