"""The proportional hazards model of Cox (1972)."""
