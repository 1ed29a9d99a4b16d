"""Kafka through kafka-python, with the client's traps handled here and nowhere else."""
