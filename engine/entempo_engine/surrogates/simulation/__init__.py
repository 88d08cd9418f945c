"""Exact simulation of any fitted process, over its training window or as a forecast."""
