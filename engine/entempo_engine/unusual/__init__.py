"""Which periods, and which nodes in which periods, departed from what their past predicted."""

from entempo_engine.unusual.report import find_unusual

__all__ = ["find_unusual"]
