"""The only way in: Kafka or an embedded log, behind one interface."""
