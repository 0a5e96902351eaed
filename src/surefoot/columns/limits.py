"""The largest tables that are accepted."""

MAX_COLUMNS = 20_000
MAX_CATEGORIES = 50_000
MAX_TRAINING_ROWS = 20_000_000
LARGEST_NUMBER = 1e150  # its square is still finite
