"""Users' files to typed tables, and results back to files."""
