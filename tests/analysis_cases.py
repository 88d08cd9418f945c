"""Runs any analysis on any events, quickly, for the checks that all of them must pass."""

import pandas as pd

import entempo_engine as en
from entempo_engine import analyses
from entempo_engine.events import Events
from entempo_engine.progress import SILENT

SMALL_FIT = {"time_layers": ["hawkes"], "mark_layers": ["block"]}


def function(kind):
    return getattr(en, analyses.load(kind).work.__name__)


def quick(kind):
    """Settings that keep a run short, and its draws the same at every door."""
    settings = SMALL_FIT if kind == "fit" else {}
    return settings | {"seed": 3} | ({"replicates": 4} if analyses.load(kind).in_shares else {})


def source_for(kind, events):
    if Events in analyses.load(kind).sources:
        return events
    return en.compare_models(events, progress=SILENT, **SMALL_FIT)


def run(kind, events, **settings):
    return function(kind)(source_for(kind, events), progress=SILENT, **quick(kind) | settings)


def frames(report):
    """Its tables, but for the time that steps took."""
    return {
        name: table.to_pandas().drop(columns="seconds", errors="ignore")
        for name, table in report.tables.items()
    }


def assert_same(found, expected, rtol=1e-9):
    assert list(found) == list(expected)
    for name, frame in expected.items():
        pd.testing.assert_frame_equal(found[name], frame, rtol=rtol, atol=1e-12, obj=name)
