"""JSON, files and tables as typed columns."""
