"""From a user's table to arrays: kinds of column, categories, gaps and scaling."""
