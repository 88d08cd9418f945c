"""Relational event models: why this pair interacted, and who is next."""
