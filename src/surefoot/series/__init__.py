"""Tables whose rows are series in time: their periods, and how each series moves on."""
