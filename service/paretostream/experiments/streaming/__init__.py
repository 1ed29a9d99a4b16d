"""Atwater, Heywood and Zincir-Heywood (2012): Pareto archiving under streaming constraints."""
