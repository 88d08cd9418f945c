"""Motif excitation, as time x choice: a time layer says when, and the earlier events say who."""
