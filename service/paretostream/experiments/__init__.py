"""The experiments of the two papers: their protocols, tables and figures."""
