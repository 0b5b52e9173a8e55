"""Tests, covariances, influence and model choice, as functions of a fit."""
