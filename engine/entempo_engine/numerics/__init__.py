"""Compilation, vector maths, sorting, grouping and solvers. Nothing here knows about events."""
