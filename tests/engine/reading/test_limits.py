import gzip
import io
import json
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from entempo_engine.progress import Progress
from entempo_engine.reading import ReadLimits, read_events
from tests.event_files import read, refusal

SMALL = ReadLimits(max_bytes=100_000, max_events=50, max_line_bytes=200, max_columns=10)


def parquet_repeating(value, rows):
    ids = pa.DictionaryArray.from_arrays(pa.array([0] * rows), [value])
    table = pa.table({"src": ids, "dst": ["b"] * rows, "ts": range(rows)})
    pq.write_table(table, buffer := io.BytesIO(), store_schema=False, write_statistics=False)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ("\n" * 100_001, 100_000),
        (gzip.compress(b"\n" * 100_001), 100_000),
        (parquet_repeating("x" * 5_000, 40), 100_000),
        ("a b 1\n" * 51, 50),
        (parquet_repeating("a", 51), 50),
        (json.dumps([["a", ["b", "c"], 1]] * 26), 50),
        ("a b 1\n" + "x" * 201, 200),
        ("a,b,1" + ",x" * 8, 10),
    ],
)
def test_each_limit_is_named(content, limit):
    error = refusal(content, SMALL)
    assert (error.code, error.details["limit"]) == ("too_large", limit)


def test_a_file_at_the_limits_is_read():
    row = "a,b,1" + ",x" * 7
    assert len(read("\n".join([row.ljust(200, "x")] * 50), SMALL)) == 50


@pytest.mark.parametrize("unit", [b"x", b"1 2 3\n"], ids=["one line", "many rows"])
def test_a_bomb_is_refused_without_being_held(unit):
    read("a b 1")  # compiles
    bomb = gzip.compress(unit * (2**23 // len(unit)), 1) * 12
    tracemalloc.start()
    error = refusal(bomb, ReadLimits(max_events=5_000_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert error.code == "too_large" and peak < 150e6


def test_reading_can_be_stopped(tmp_path):
    def stop(step, fraction):
        raise KeyboardInterrupt(step)

    (tmp_path / "file").write_text("a b 1\n")
    with pytest.raises(KeyboardInterrupt, match="Reading rows"):
        read_events(tmp_path / "file", progress=Progress(on_step=stop))
