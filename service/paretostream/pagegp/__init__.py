"""Page-based linear GP, trained from disk by hierarchical subset selection (Curry and Heywood)."""
