"""R's expressions and functions, and the caller's variables."""
