"""Saving and resuming: `checkpointer` says when, `store` where, `checkpoint` in which bytes."""
