"""From a formula and a table to a model frame and a model matrix."""
