"""Answering users' records: rows from JSON, and predictions as JSON or CSV."""
