"""The few kinds of function that a fitted model is made of. None knows how it was fitted.

Trees are another, and live in `engine` beside the loops that descend them.
"""
