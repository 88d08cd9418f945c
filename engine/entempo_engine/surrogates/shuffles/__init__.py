"""Surrogates that rearrange the data's own events, and so need no model."""
