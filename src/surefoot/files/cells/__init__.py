"""What a cell holds: a number, a date, a duration or a category."""
