"""Forecasts of one time series, with intervals."""
