"""Judging models: scorers, the comparison of methods, and stress tests."""
