"""Forecasts of the number of events, tuned on rolling origins in the data's own past."""
