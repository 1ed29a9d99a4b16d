"""A model, and each of its answers, as a person reads them."""
