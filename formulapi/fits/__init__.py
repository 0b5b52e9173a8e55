"""What the fits of all models share."""
