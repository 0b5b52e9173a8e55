"""lm and aov."""
