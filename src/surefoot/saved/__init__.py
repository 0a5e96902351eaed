"""Model files: arrays and JSON, with no code in them."""
