"""Distributions for a set of rows. Every regressor answers through one."""
