"""A folder for each family of models. None imports another."""
