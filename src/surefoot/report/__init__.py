"""A page to hand to a colleague: one HTML file that works offline."""
