"""R's base graphics, on matplotlib's current axes."""
