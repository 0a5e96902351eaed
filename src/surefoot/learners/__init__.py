"""What predicts the centre of each row: the default blend and its parts, or a given estimator."""
