"""Reads a later piece of a log as the first was read."""

from collections.abc import Collection, Mapping
from typing import Any

from entempo_engine.reading.options import ReadOptions


def as_read(
    options: Mapping[str, Any], report: Mapping[str, Any], nodes: Collection[str] = ()
) -> ReadOptions:
    """The options for a piece, from a dataset's own options, its report and its nodes so far."""
    chosen = {role: report["columns"][role]["option"] for role in ("source", "target", "time")}
    chosen |= {"time_format": report["time_format"], "time_unit": report["time_unit"] or "none"}
    return ReadOptions(**{**options, **chosen})


def continued(report: Mapping[str, Any], piece: Mapping[str, Any]) -> dict[str, Any]:
    """A dataset's report once it holds a piece."""
    return {**report, "directed": piece["directed"], "sessions": piece.get("sessions", [])}
