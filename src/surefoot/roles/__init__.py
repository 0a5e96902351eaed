"""Columns that are more than predictors. Each role is one object, in one file."""
