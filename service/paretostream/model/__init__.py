"""The model: its file, its predictions, and its explained and exported forms."""
