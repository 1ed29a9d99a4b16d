"""Curry and Heywood (2004): page-based GP under RSS-DSS and DSS-DSS."""
