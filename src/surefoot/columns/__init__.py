"""From a user's table to arrays: kinds of column, categories, missing values and scaling."""
