"""Symbiotic bid-based GP on a stream: the learner."""
