"""CSV, JSON lines and Parquet files. `reading` is the way in."""
