"""A model as standalone Python or SQL.

The modules `reading`, `rounding`, `points` and `registers` are copied into exported Python, so they
import only the standard library and each other.
"""
