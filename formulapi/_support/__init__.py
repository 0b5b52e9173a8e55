"""What every package may use: errors, arguments, the caller's variables, limits and progress."""
