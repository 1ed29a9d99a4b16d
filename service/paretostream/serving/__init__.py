"""Where a process that answers gets its champions, and the scoring worker."""
