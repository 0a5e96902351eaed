"""The error for a mistake that the user can mend."""


class InputError(ValueError):
    """A table, file or setting cannot be used. The message names the cause."""
