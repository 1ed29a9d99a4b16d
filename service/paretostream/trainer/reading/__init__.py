"""From the log to lessons: a feed for each topic, the join of late labels, and dead letters."""
