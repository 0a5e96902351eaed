"""What a fitted model can answer beyond the interval."""
