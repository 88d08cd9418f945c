import csv
import io
import json
import re
import unicodedata
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pytest

from entempo_engine.errors import InputError
from entempo_engine.reading import read_events
from entempo_engine.reporting.formulas import unescape_formulas
from entempo_service.database import pieces, recent_views, sorting, table_text, tables

PEOPLE = pa.table(
    {
        "node": ["bo", "Ann", "007", "7", "a:b"],
        "events": [3, 10, 3, None, 1],
        "score": [-1.5, None, 0.25, 2.0, 0.25],
        "best": [False, True, False, False, False],
        "seen": pa.array(
            [datetime(2024, 5, day, 12, tzinfo=UTC) for day in range(1, 6)],
            pa.timestamp("us", "UTC"),
        ),
        "nothing": [None] * 5,
    }
)
AWKWARD = ["=1+1", "+44 20", "-2+3", "@ann", "'=x", "''-5", "-5", "'a", 'a "b", c', "007", "NA"]


class CountedTable:
    """In place of a stored table. It counts how often it is read."""

    reads = 0

    def __init__(self, table, piece_rows):
        self.key, self.table, self.piece_rows = object(), table, piece_rows

    def pieces(self, start=0, stop=None):
        self.reads += 1
        rows, step = self.table[start:stop], self.piece_rows
        return (rows.slice(first, step) for first in range(0, max(len(rows), 1), step))


def viewed(table, piece_rows=2, **query):
    pages, total = tables.Selection(**query).of(CountedTable(table, piece_rows), len(table))
    rows = pa.concat_tables(pages(0, None))
    assert len(rows) == total
    return rows


def nodes(**query):
    return viewed(PEOPLE, **query)["node"].to_pylist()


def json_rows(table):
    return json.loads(b"[" + b"".join(table_text.to_json([table])) + b"]")


def csv_rows(table):
    return list(csv.reader(io.StringIO(b"".join(table_text.to_csv([table])).decode())))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (["node:eq:7"], ["7"]),
        (["node:eq:a:b"], ["a:b"]),
        (["node:in:007,bo"], ["bo", "007"]),
        (["node:contains:AN"], ["Ann"]),
        (["events:gt:2.5"], ["bo", "Ann", "007"]),
        (["events:ne:3"], ["Ann", "7", "a:b"]),
        (["events:in:1,10"], ["Ann", "a:b"]),
        (["events:null:true"], ["7"]),
        (["score:lt:-1"], ["bo"]),
        (["best:eq:true"], ["Ann"]),
        (["seen:ge:2024-05-04"], ["7", "a:b"]),
        (["seen:le:2024-05-02T14:00:00+02:00"], ["bo", "Ann"]),
        (["events:eq:3", "score:ge:0"], ["007"]),
        (["nothing:gt:1"], []),
    ],
)
def test_filters(filters, expected):
    assert nodes(filters=filters) == expected


@pytest.mark.parametrize(
    "condition",
    [
        "node",
        "node:is:x",
        "age:eq:1",
        "score:gt:high",
        "score:contains:1",
        "seen:gt:5",
        "best:eq:7",
    ],
)
def test_a_bad_filter_is_named(condition):
    with pytest.raises(InputError, match=condition.split(":")[0]):
        nodes(filters=[condition])


def test_sorting_is_stable_and_puts_nulls_last():
    assert nodes(sort="-events") == ["Ann", "bo", "007", "a:b", "7"]
    assert nodes(sort="score, -node") == ["bo", "a:b", "007", "7", "Ann"]


def test_rows_and_csv_write_dates_alike():
    chosen = viewed(PEOPLE, columns="seen,score,nothing")[:1]
    date = "2024-05-01T12:00:00.000000Z"
    assert json_rows(chosen) == [{"seen": date, "score": -1.5, "nothing": None}]
    assert csv_rows(chosen) == [["seen", "score", "nothing"], [date, "-1.5", ""]]


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pa.table({"node": ["=1+1", "-2+3", "\t@x", "-5", "a=b"], "z": [-1.5] * 5})
    rows = csv_rows(table)[1:]
    assert [node for node, _ in rows] == ["'=1+1", "'-2+3", "'\t@x", "-5", "a=b"]
    assert {z for _, z in rows} == {"-1.5"}


def test_csv_has_one_header_whatever_its_length():
    long = pa.table({"n": range(120_001)})
    assert csv_rows(long) == [["n"], *([str(n)] for n in range(120_001))]
    assert csv_rows(long.slice(0, 0)) == [["n"]]


def test_events_as_csv_are_read_back_with_the_same_labels(tmp_path):
    events = {
        "replicate": [0] * len(AWKWARD),
        "source": AWKWARD,
        "target": AWKWARD[1:] + AWKWARD[:1],
        "time": [1.7e12 + k / 4 for k in range(len(AWKWARD))],
    }
    (tmp_path / "events.csv").write_bytes(b"".join(table_text.to_csv([pa.table(events)])))
    read = read_events(tmp_path / "events.csv")
    assert list(read.labels[read.source]) == AWKWARD
    assert list(read.clock.column(read.time).to_numpy()) == events["time"]


def test_no_way_of_splitting_a_csv_finds_a_formula_and_the_escape_can_be_undone():
    rng, letters = np.random.default_rng(0), list("a1=+-@\uff1d\uff0b\uff0d\uff20;,\t\r\n'\" ")
    labels = ["".join(rng.choice(letters, 6)).strip() + "z" for _ in range(3000)]
    text = b"".join(
        table_text.to_csv([pa.table({"a": labels, "n": [1] * 3000, "b": labels})])
    ).decode()
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        cells = [unicodedata.normalize("NFKC", cell) for row in rows for cell in row]
        assert [cell for cell in cells if re.match(" *[-=+@].", cell)] == []
    rows = list(csv.reader(io.StringIO(text, newline="")))[1:]
    assert [unescape_formulas(row[0]) for row in rows] == labels


@pytest.mark.parametrize(
    ("unit", "count", "date"),
    [
        ("seconds", 1_714_564_800.25, "2024-05-01T12:00:00.250000Z"),
        ("seconds", -0.5, "1969-12-31T23:59:59.500000Z"),
        ("seconds", 1e300, None),
        ("milliseconds", 1_714_564_800_001.0, "2024-05-01T12:00:00.001000Z"),
        ("microseconds", 1_714_564_800_000_001.0, "2024-05-01T12:00:00.000001Z"),
        ("nanoseconds", 1_714_564_800_000_000_001, "2024-05-01T12:00:00.000000001Z"),
        ("nanoseconds", 1e19, None),
    ],
)
def test_unix_times_become_dates_and_other_columns_stay(unit, count, date):
    table = pa.table({"start": [count, None], "events": [count, 1], "time": ["hawkes", "poisson"]})
    assert json_rows(viewed(table, unix_unit=unit)) == [
        {"start": date, "events": count, "time": "hawkes"},
        {"start": None, "events": 1, "time": "poisson"},
    ]


@pytest.mark.parametrize("sort", ["-score,node", ""])
def test_all_pages_of_a_view_take_one_reading(sort, monkeypatch):
    rng = np.random.default_rng(0)
    scores, names = rng.integers(50, size=80_000), rng.choice(list("abc"), 80_000)
    stored = CountedTable(pa.table({"n": range(80_000), "score": scores, "node": names}), 9000)

    def page(view, start, stop):
        pages, total = view.of(stored, 80_000)
        return pa.concat_tables(pages(start, stop))["n"].to_pylist(), total

    view = tables.Selection(["score:ge:3"], sort, "n")
    order = np.lexsort((names, -scores)) if sort else np.arange(80_000)
    expected = order[scores[order] >= 3].tolist()
    for start in range(0, 90_000, 7000):
        assert page(view, start, start + 7000) == (expected[start : start + 7000], len(expected))
    assert stored.reads == 1

    monkeypatch.setattr(recent_views, "_MOST_BYTES", 1)
    assert page(tables.Selection(["score:lt:0"], sort), 0, None) == ([], 0)
    assert page(view, 0, None) == page(view, 0, None) == (expected, len(expected))
    assert stored.reads == 3


@pytest.mark.parametrize("seed", range(12))
def test_a_sort_in_many_runs_equals_one_stable_sort(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(sorting, "_RUN_BYTES", int(rng.choice([3000, 20_000])))
    monkeypatch.setattr(sorting, "_BLOCK_BYTES", int(rng.choice([100, 2000])))

    def tied(values):
        return [values[k] for k in rng.integers(len(values), size=900)]

    columns = {
        "text": tied(["", "a", "B", "é", "a" * 300, None]),
        "number": tied([-np.inf, -0.0, 0.0, 1.5, np.nan, None]),
        "flag": tied([True, False, None]),
        "nothing": [None] * 900,
        "distinct": rng.permutation(900),
        "n": range(900),
    }
    table, names = pa.table(columns), rng.permutation(list(columns))[: 1 + seed % 3]
    keys = [(name, rng.choice(["ascending", "descending"])) for name in names]
    sort = ",".join("-" * (direction == "descending") + name for name, direction in keys)
    expected = table.sort_by([key for key in keys if key[0] != "nothing"] or "n")["n"].to_pylist()
    assert viewed(table, 50, sort=sort)["n"].to_pylist() == expected
    some = viewed(table, 50, sort=sort, columns="n", filters=["n:lt:700"])
    assert some.to_pydict() == {"n": [n for n in expected if n < 700]}


def test_pieces_are_bounded_by_their_bytes_wherever_the_long_rows_lie():
    text = pa.array(["a"] * 100_000 + ["b" * 1000] * 5000 + [None])
    for column in (text, text.dictionary_encode()):
        found = list(pieces.cut(pa.table({"text": column}), 100_000))
        assert pa.concat_tables(found)["text"].combine_chunks() == text
        assert max(piece.nbytes for piece in found) < 102_000 and len(found) < 70


@pytest.mark.parametrize(
    "name",
    ["class=a,b", "b;=1+1", "=1+1", 'say "a"', "a\nb", "a:eq:b", "-a", "n,m", "a, b", "x\t@y"],
)
def test_any_text_can_name_a_column(name):
    table = pa.table({"n": [0, 1, 2], name: [5, 3, 4]})
    assert viewed(table, sort=name)["n"].to_pylist() == [1, 2, 0]
    view = viewed(table, sort=f"-{name},n", columns=f"{name},n", filters=[f"{name}:ge:4"])
    assert json_rows(view) == [{name: 5, "n": 0}, {name: 4, "n": 2}]
    header, *rows = csv_rows(view)
    assert list(map(unescape_formulas, header)) == [name, "n"] and rows == [["5", "0"], ["4", "2"]]
    text = b"".join(table_text.to_csv([view])).decode()
    for separator in ",;\t":
        cells = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        assert [cell for row in cells for cell in row if re.match("[-=+@]", cell)] == []
