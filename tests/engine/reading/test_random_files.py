"""Seeded property tests: what is written comes back, and nothing but an InputError is raised."""

import csv
import gzip
import io
import json
import random
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pytest

from entempo_engine.errors import InputError
from entempo_engine.numerics.sorting import sort_events
from entempo_engine.reading import read_attributes
from tests.event_files import read

IDS = [
    lambda k: str(k),
    lambda k: f"{k:03}",
    lambda k: f"user{k}@lab.org",
    lambda k: f"Zoé {k}th",
    lambda k: f'Doe{k}, "J"',
    lambda k: f"節{k}",
]
DATES = ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%a, %d %b %Y %T GMT"]
HEADERS = [("source", "target", "time"), ("From", "To", "Date"), ("src_id", "dst_id", "ts"), None]


def random_table(rng):
    """Rows with a header or without, and their events as (time, source, target)."""
    label, pattern = rng.choice(IDS), rng.choice([None, None, *DATES])
    nodes = [label(k) for k in range(rng.randint(3, 12))]
    pairs = [rng.sample(nodes, 2) for _ in range(rng.randint(30, 80))]
    pairs += zip(nodes, nodes[1:] + nodes[:1], strict=True)
    events = [(1_600_000_000 + rng.randrange(10**7), *pair) for pair in pairs]
    rows = [
        [
            s,
            d,
            datetime.fromtimestamp(t, UTC).strftime(pattern) if pattern else t,
            rng.randint(1, 5),
        ]
        for t, s, d in events
    ]
    if header := rng.choice(HEADERS):
        order = rng.sample(range(4), 4)
        rows.insert(0, [*header, "weight"])
    else:
        order = rng.choice([(0, 1, 2), (2, 0, 1), (0, 1, 3, 2), (0, 1, 2, 3)])
    return [[row[k] for k in order] for row in rows], sorted(events)


def random_dialect(rng, rows):
    text = io.StringIO()
    end = rng.choice(["\n", "\r\n", "\r"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(text, delimiter=rng.choice(",;\t| "), lineterminator=end, quoting=quoting)
    text.write(rng.choice(["", "\ufeff"]) + rng.choice(["", f"# a log{end}", f"Messages{end}"]))
    for row in rows:
        writer.writerow(row)
        text.write(rng.choice([""] * 20 + [end, f"% skipped{end}"]))
    return text.getvalue().encode()


@pytest.mark.parametrize("seed", range(100))
def test_random_tables_in_random_dialects_come_back(seed):
    rng = random.Random(seed)
    rows, expected = random_table(rng)
    content = random_dialect(rng, rows)
    events = read(gzip.compress(content) if seed % 5 == 0 else content)
    ends = events.labels[events.source], events.labels[events.target]
    assert list(zip(events.time + int(events.clock.origin), *ends, strict=True)) == expected


PIECES = [
    *"\n\n\n,,;\t  \"'#%[]{}:.-+/@|0123456789ae\0é\ufeff",
    *["time", "from", "to", "id", "2024-01-31", "1/2/03", " 10:00", "1e400", "9" * 19, "Total"],
    *["NA", "#N/A", "a@b.c", "<", "+44 7700 900001", "23:59", "0:10", " CST", "45355.5"],
]
OPTIONS = [
    *[{}] * 6,
    {"skip_bad_rows": True},
    {"skip_bad_rows": True, "source": "1", "target": "2", "time": "3"},
    {"time_format": "date", "time_zone": "Europe/Paris", "skip_bad_rows": True},
    {"header": True, "skip_lines": 1},
    {"header": False, "comments": False, "directed": False},
    {"recipient_separator": "space", "bipartite": True, "decimal": "comma"},
    {"time_format": "spreadsheet", "source": "2"},
    {"encoding": "utf-16"},
    {"session": "4", "overnight": True, "skip_bad_rows": True},
    {"session": "1", "where": ["2:ne:3", "3:gt:2"], "skip_bad_rows": True},
    {"count": "4", "where": "4:le:3", "id_format": "phones"},
    {"direction": "4", "incoming": "1,2", "where": "1:lt:2024-01-31"},
    {"duration": "1", "type": "2", "weight": "4", "skip_bad_rows": True},
    {"end": "4", "time_zone": "Europe/Paris", "node_attributes": "a:1:2", "skip_bad_rows": True},
    {"slot": "2", "time_origin": "2024-10-27", "time_unit": "hours", "time_zone": "Europe/Paris"},
    {"status": "1", "skip_bad_rows": True},
    {"watch": "1", "owner": "me"},
]


MEANINGFUL = {
    "session": "x|x|y|",
    "tape": "1|2",
    "direction": "in|out|both",
    "count": "0|1|2",
    "directed": "0|1",
    "date": "2024-10-27|45355",
    "weight": "1|2|",
    "status": "START|STOP|POINT|",
    "duration": "1|-1|0:30|2s|",
    "end": "3|0:20|2024-10-27 02:20|",
    "type": "x|x;y|",
}
ENDS = ["1|2|3|1, 2|NA", "a|b|a;b|", "A <a@x.y>|b@x.y|a@x.y b@x.y", "555-0101|555 0101|+1 555 0102"]
TIMES = [
    "1|2.5|7|-3",
    "23:50|0:10|9:00:01",
    "0:10|44:00",
    "2024-10-27 02:30|2024-10-27 02:10",
    "0.25|0.5",
]


def damaged_file(rng):
    kind = rng.randrange(8)
    if kind > 5:
        columns = rng.sample(list(MEANINGFUL), rng.randint(0, 3))
        pools = (
            [MEANINGFUL[name] for name in columns] + [rng.choice(ENDS)] * 2 + [rng.choice(TIMES)]
        )
        pools = [pool.split("|") + rng.choices(PIECES, k=rng.randrange(4) // 3) for pool in pools]
        names = [*columns, *rng.choice(["from to time", "user contact date", "u i t"]).split()]
        rows = [list(map(rng.choice, pools)) for _ in range(rng.randint(1, 12))]
        return random_dialect(rng, [names, *rows])
    if kind == 0:
        magic = rng.choice([b"", b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15", b'{"', b"[["])
        return magic + rng.randbytes(rng.randrange(200))
    if kind == 1:
        return "".join(rng.choices(PIECES, k=rng.randrange(60))).encode()
    rows = random_table(rng)[0][: rng.randint(1, 8)]
    as_json = json.dumps([dict(zip(map(str, rows[0]), row, strict=True)) for row in rows[1:]])
    content = bytearray(as_json.encode() if kind == 2 else random_dialect(rng, rows))
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        content[at : at + rng.randrange(12)] = rng.choice(PIECES).encode()
    return bytes(content)


@pytest.mark.parametrize("seed", range(10))
def test_damaged_files_give_events_or_a_message(seed, tmp_path):
    rng = random.Random(seed)
    for _ in range(40):
        content = damaged_file(rng)
        try:
            reading = read(content, **rng.choice(OPTIONS))
            assert np.isfinite(reading.time).all() and all(reading.labels)
            said = [reading.report, [notice.message for notice in reading.notices]]
        except InputError as error:
            said = [error.message, error.details]
        assert b"\\u0000" not in json.dumps(said, allow_nan=False, ensure_ascii=False).encode()
        (tmp_path / "file").write_bytes(content)
        with suppress(InputError):
            json.dumps(read_attributes(tmp_path / "file").report)


@pytest.mark.parametrize("n_nodes", [2, 7, 2**30])
@pytest.mark.parametrize("tick", [1.0, 0.1, 2.0**50])
def test_sorting_equals_a_sort_of_tuples(n_nodes, tick):
    rng = np.random.default_rng(0)
    columns = (rng.integers(0, 40, 300) * tick, *rng.integers(0, n_nodes, (2, 300), np.int32))
    found = sort_events(*columns, n_nodes)
    assert list(zip(*found, strict=True)) == sorted(zip(*columns, strict=True))
