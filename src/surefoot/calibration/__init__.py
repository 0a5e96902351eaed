"""The record of left-out rows, and the corrections that are learnt from it."""
