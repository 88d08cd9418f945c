"""Counts of two- and three-event motifs, with no verdicts."""
