"""A log in one SQLite file, for running without a broker."""
