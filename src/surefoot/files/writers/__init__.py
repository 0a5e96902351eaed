"""Results, as each kind of file."""
