"""Calibrated intervals, and `SurefootRegressor`."""
