"""Support for every package: errors, arguments, the caller's variables, limits and progress."""
