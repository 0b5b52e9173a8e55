"""Limits on what a forecast may ask for. docs/models/forecasting.md states them."""

STEPS = 10_000
ORDER = 30
SEASONAL_ORDER = 5
DIFFERENCES = 3
GARCH_ORDER = 5
# How far back either side of an ARIMA equation may reach. The Kalman filter's time grows with its cube.
LAG = 200
