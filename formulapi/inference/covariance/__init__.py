"""Robust covariances, from any fit's scores."""
