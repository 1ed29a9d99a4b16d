"""A small, readable, always current classifier for imbalanced data streams."""
