"""Whether a row lies where the training data does: statistics, p-values and reasons."""
