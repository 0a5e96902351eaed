"""Which rows are left out together. All that leaves rows out asks here."""
