"""Thin routes, by what the client is doing."""
