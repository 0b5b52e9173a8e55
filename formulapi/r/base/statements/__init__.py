"""The statements that stand around a model in an R script."""
