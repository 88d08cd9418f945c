"""Short patterns of events: how common they are in the data, under a null and under a model."""
