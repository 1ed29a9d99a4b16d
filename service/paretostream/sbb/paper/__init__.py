"""The 2012 paper's parts, with the parameters of its Table 2."""
