"""The consuming loop, its checkpoints, and the process that runs it."""
