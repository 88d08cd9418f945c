"""Made-up files in the shapes of real exports, each with several delimiters."""

import csv
import io
import json
from pathlib import Path

import pytest

from tests.event_files import listed, read

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text())


def resaved(name, delimiter):
    text = (FOLDER / name).read_text()
    if delimiter is None:
        return text
    if name == "r-missing.csv":  # its quotes mean something
        return text.replace(",", delimiter)
    rows = csv.reader(io.StringIO(text), delimiter=" " if name.endswith(".txt") else ",")
    csv.writer(saved := io.StringIO(), delimiter=delimiter).writerows(rows)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("daily-counts.csv", ",3\n", ",3E+00\n"),
        ("serial-dates.csv", "45356.25\n", "45356.25\nTotal,,136067\n"),
        ("session-clocks.csv", "40\n", "40\nTotal,,,164\n"),
        ("type-undirected.csv", "Undirected,10", "undirected.,10"),
    ],
)
def test_a_spreadsheets_habits_change_nothing(name, old, new):
    text = resaved(name, None)
    clean, changed = read(text), read(text.replace(old, new))
    assert (listed(changed), len(changed.periods)) == (listed(clean), len(clean.periods))


@pytest.mark.parametrize("delimiter", [None, ";", "\t", "|"])
@pytest.mark.parametrize("name", CASES)
def test_each_case_gives_its_events(name, delimiter):
    case = CASES[name]
    reading = read(resaved(name, delimiter), **case.get("options", {}))
    pairs = [[source, target] for source, target, _ in listed(reading)]
    found = {
        "events": [[*pair, round(t, 9)] for pair, t in zip(pairs, reading.time, strict=True)],
        "order": pairs,
        "nodes": reading.n_nodes,
        "directed": reading.directed,
        "options": case.get("options"),
    }
    assert {key: found[key] for key in case} == case
