"""All that a `SurefootRegressor` holds for one target: fitting it, asking it and updating it."""
