import inspect
import uuid

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import entempo_engine as en
from tests.event_files import listed, read

FRAME = pd.DataFrame({"when": [5, 7.5, 9], "to": ["bo", "cy", "ann"], "from": ["ann", "bo", "cy"]})
EVENTS = [("ann", "bo", 5), ("bo", "cy", 7.5), ("cy", "ann", 9)]


@pytest.mark.parametrize(
    "table",
    [
        FRAME,
        pa.Table.from_pandas(FRAME),
        FRAME.to_dict("list"),
        FRAME.set_index("when"),
        FRAME.set_index("when", drop=False),
        FRAME.set_index(["from", "to"]),
        FRAME.iloc[[2, 0, 1]],
        FRAME.astype({"to": "category", "from": object}),
        FRAME.assign(when=pd.to_timedelta(FRAME["when"], unit="s")),
        FRAME.assign(note=[1, "x", {"a": object()}]),
        pd.DataFrame(EVENTS),
    ],
    ids=range(11),
)
def test_a_table_in_memory_is_read_like_a_file(table):
    assert listed(en.read_events(table)) == EVENTS


def test_typed_columns_keep_their_meaning():
    times = pd.date_range("2024-01-31 09:30", periods=3, freq="h", tz="Asia/Tokyo")
    frame = pd.DataFrame({"src": [1, "x", 2], "dst": [2, 1, None]}, index=times)
    assert listed(en.read_events(frame)) == [
        ("1", "2", "2024-01-31T00:30:00Z"),
        ("x", "1", "2024-01-31T01:30:00Z"),
    ]
    assert en.read_events(frame).clock.zone == "Asia/Tokyo"
    assert en.read_events(frame, time_zone="Europe/Paris").clock.zone == "Europe/Paris"
    assert not en.read_events(FRAME, directed=False).directed
    people = pd.DataFrame({"id": ["ann", "bo"], "form": [1, 2]})
    assert en.read_attributes(people).columns == {"form": {"ann": "1", "bo": "2"}}


def test_uuids_are_ids():
    a, b = uuid.UUID(int=2**127 + 5), uuid.UUID(int=7)
    ids = pa.array([a.bytes, b.bytes], pa.uuid())
    frame = pa.table({"src": ids, "dst": ids[::-1], "ts": [1, 2]})
    pq.write_table(frame, sink := pa.BufferOutputStream())
    expected = [(str(a), str(b), 1), (str(b), str(a), 2)]
    assert listed(read(sink.getvalue().to_pybytes())) == listed(en.read_events(frame)) == expected


@pytest.mark.parametrize("other", [7, None, FRAME["to"], FRAME[:0], pd.DataFrame()], ids=range(5))
def test_anything_else_gets_a_message(other):
    with pytest.raises(en.InputError):
        en.read_events(other)


@pytest.mark.parametrize(
    "name", ["read_events", "append_events", "read_attributes", "read_pair_attributes"]
)
def test_every_option_is_a_keyword_with_help(name):
    function = getattr(en, name)
    parameters = inspect.signature(function).parameters
    assert "delimiter" in parameters and all(f"    {p}: " in function.__doc__ for p in parameters)


@pytest.mark.parametrize(
    "bad", [{"directed": "false"}, {"skip_lines": 1.5}, {"where": [1]}, {"tpye": "x"}]
)
def test_a_bad_option_is_named(bad):
    with pytest.raises(en.InputError, match=next(iter(bad))):
        en.read_events(FRAME, **bad)


def test_an_option_may_be_a_number_or_a_date():
    events = en.read_events(
        FRAME, time=1, time_origin=pd.Timestamp("2024-01-31"), slot=pd.Timedelta("2s")
    )
    assert listed(events)[0][2] == "2024-01-31T00:00:05Z" and events.details.slot == 2
