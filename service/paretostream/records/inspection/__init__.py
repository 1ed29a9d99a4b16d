"""What rows reveal before any training: their fields, and those that give the label away."""
