"""Figures: valid for Plotly with every choice, true to their tables, and safe with any label."""

import io
import json
import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import entempo_engine as en
from entempo_engine import analyses
from entempo_engine.analyses.chart_clock import ChartClock
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.report import table
from tests.analysis_cases import run

MARKUP = "<i>%{y}"


@pytest.fixture(scope="module")
def events():
    plain = en.example_events(days=4)
    labels = np.array([MARKUP + label for label in plain.labels], object)
    return Events.from_arrays(labels[plain.source], labels[plain.target], plain.time)


def source_of(report):
    return Source.of(report.summary, report.settings, report.tables)


def traces(figure):
    return {trace.name: trace for trace in figure.data}


@pytest.mark.parametrize("kind", analyses.KINDS)
def test_every_figure_is_valid_and_keeps_labels_as_text(kind, events):
    report, figures = run(kind, events), analyses.load(kind).figures
    assert report.plot() == report.plot(report.figures[0])
    json.dumps(figures.outline(source_of(report)), allow_nan=False)
    for name in report.figures:
        for choice in report.plot(name).layout.meta["choices"]:
            last = choice["options"][-1][0] if choice["options"] else 0.1
            assert report.plot(name, **{choice["name"]: last}) is not None
        text = json.dumps(figures.figure(source_of(report), name, {}), allow_nan=False)
        assert "<i>" not in text and "%{y}" not in text


def test_wrong_names_and_choices_are_refused(events):
    fit = pickle.loads(pickle.dumps(run("unusual", events)))
    for name, choices, told in ("rates", {}, "periods"), (None, {"motif": "chain"}, "no choice"):
        with pytest.raises(InputError, match=told):
            fit.plot(name, **choices)


def test_only_the_fits_best_model_is_tagged_and_unlabelled_nodes_are_no_class(events):
    labels = {label: "ab"[k % 2] for k, label in enumerate(events.labels[3:])}
    fit = run("fit", events, blocks=labels, mark_layers=["uniform", "block"])
    numbers = dict(analyses.load("fit").figures.outline(source_of(fit))["numbers"])
    assert numbers["Blocks"] == "2, and 3 nodes in none"
    assert str(fit.plot("models").data[0].text).count("best") == 1
    assert "best" not in str(fit.plot("replies").data[0].text)
    for excitation, copied in ("motifs", True), ("none", False):
        model = {"time": "hawkes", "marks": "block", "excitation": excitation}
        about = en.replay(fit, model).plot().layout.meta["about"]
        assert ("keeps the data's times" in about, "simulation" in about) == (copied, not copied)


def test_the_network_and_its_file_follow_the_threshold_and_no_band_is_empty(events):
    ties = run("reconstruct", events)
    above = int((ties.to_pandas("ties")["probability"] > 0.2).sum())
    assert len(traces(ties.plot(threshold=0.2))["Ties"].x) == 3 * above > 0
    figures = analyses.load("reconstruct").figures
    saved = figures.export(source_of(ties), "network", "graphml", {"threshold": 0.2})
    assert len(nx.read_graphml(io.BytesIO(b"".join(saved))).edges) == above
    assert ties.to_pandas("reliability")["pairs"].min() > 0
    bands = table(
        against=["other_half"] * 2, pairs=[0, 9], predicted=[0.1, 0.8], observed=[1.0, 0.7]
    )
    stored = replace(source_of(ties), pieces=lambda name: [bands])
    assert figures.figure(stored, "reliability", {})["data"][1]["x"] == [0.8]


def test_a_time_axis_keeps_rising_when_the_clocks_go_back():
    clock = {"unix_unit": "seconds", "time_zone": "Europe/Paris"}
    shown = list(
        map(ChartClock(Source.of({"clock": clock}, {}, {})).x, range(1635631200, 1635652801, 600))
    )
    assert shown == sorted(set(shown))
    assert (shown[0], shown[-1]) == ("2021-10-31T00:00:00.000", "2021-10-31T05:00:00.000")
