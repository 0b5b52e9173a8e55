"""`feols`, `fepois` and `feglm`."""
