"""From a model frame to the columns of a model matrix."""
