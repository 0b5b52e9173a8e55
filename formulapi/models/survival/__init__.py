"""Times to an event, and other censored responses."""
