"""Durations, types, weights, slots, marks of watching, units and attributes."""

import random

import numpy as np
import pytest

import entempo_engine as en
from entempo_engine import saving
from tests.event_files import brief, listed, notice_codes, offered, read, refusal, table
from tests.naive.contacts import contacts
from tests.sensor_logs import sensor_rows, sensor_text
from tests.shared_data import shared_path


def column(reading, name):
    return reading.to_table()[name].to_pylist()


def lasting(reading):
    events = zip(listed(reading), column(reading, "duration"), strict=True)
    return [(time, source, target, duration) for (source, target, time), duration in events]


def grown(tmp_path, first, *later, **options):
    events = read(first, **options)
    for content in later:
        (tmp_path / "piece").write_text(content)
        events = en.append_events(events, tmp_path / "piece")
    return events


def test_details_are_read_where_the_header_is_clear():
    rows = "a b 9 -1 Chase;Bite 2.5", "b a 3 30 - NA", "b a 3 12 Bite -2"
    reading = read(table("from,to,time,Duration,Behaviour,weight", *rows))
    assert reading.to_table().drop(["source", "target"]).to_pydict() == {
        "time": [3, 3, 9],
        "duration": [12, 30, None],
        "type": ["Bite", None, "Chase, Bite"],
        "weight": [-2, None, 2.5],
    }
    assert reading.details.type_names == ["Bite", "Chase"]
    assert reading.details.has_type(["Bite"]).tolist() == [True, False, True]
    assert saving.from_bytes(saving.to_bytes(reading)).to_table() == reading.to_table()
    off = dict.fromkeys(("duration", "type", "weight"), "none")
    assert not read(table("from,to,time,Duration,Behaviour,weight", *rows), **off).details
    assert not read(
        table("from,to,time,body_weight,source_type,media_duration", "a b 1 2 x 4")
    ).details


@pytest.mark.parametrize(
    ("header", "row", "options", "duration"),
    [
        ("time,duration_min", "2024-01-01 1.5", {}, 90),
        ("time,Duration (s)", "1700000000000 2", {}, 2000),
        ("time,duration", "1700000000000 2", {"duration_unit": "seconds"}, 2000),
        ("time,call duration", "2024-01-01 1:30", {}, 90),
        ("time,duration", "2024-01-01 0_days_01:00:30", {}, 3630),
        ("time,duration", "2024-01-01 1m30s", {}, 90),
        ("time,talk", "7 2,5", {"duration": "talk"}, 2.5),
        ("start,end", "0.1 0.35", {}, 0.25),
        ("start,end", "9 7", {"end": "end"}, None),
        ("start_time,end_time", "23:50:00 0:10:00", {}, 1200),
        ("date,start,end", "2024-01-01 23:50 0:10", {}, 1200),
        ("start,end", "2024-03-31_01:30 2024-03-31_03:30", {"time_zone": "Europe/Paris"}, 3600),
        ("minute,duration", "3 2", {"time_origin": "2024-01-01"}, 120),
    ],
)
def test_a_duration_is_in_the_clocks_unit(header, row, options, duration):
    assert column(read(table(f"from,to,{header}", f"a b {row}"), **options), "duration") == [
        duration
    ]


def test_a_duration_of_no_clear_unit_is_pointed_out():
    reading = read(table("from,to,date,duration", "a b 1700000000000 65"))
    assert not reading.details and "unused_durations" in notice_codes(reading)


def test_a_bad_detail_is_unknown_unless_an_option_names_its_column():
    content = table("from,to,time,weight", "a b 1 2", "b a 2 heavy", "b a 3 4")
    assert column(read(content), "weight") == [2, None, 4]
    assert "unknown_values" in notice_codes(read(content))
    assert refusal(content, weight="weight").details["line"] == 3
    assert column(read(content, weight="weight", skip_bad_rows=True), "weight") == [2, 4]


@pytest.mark.parametrize("tick", [1, 0.1])
def test_row_order_changes_no_detail(tick):
    rng = random.Random(0)
    rows = [
        (rng.randrange(4) * tick, *rng.sample("abc", 2), rng.randrange(3), rng.choice("xyz"))
        for _ in range(200)
    ]
    tables = []
    for _ in range(2):
        rng.shuffle(rows)
        time, source, target, duration, kind = map(list, zip(*rows, strict=True))
        tables.append(
            en.Events.from_arrays(source, target, time, duration=duration, type=kind).to_table()
        )
    found = tables[0].select(["time", "source", "target", "duration", "type"]).to_pylist()
    assert tables[0] == tables[1] and sorted(tuple(row.values()) for row in found) == sorted(rows)


@pytest.mark.parametrize("seed", range(3))
def test_slots_are_joined_as_one_at_a_time(seed, tmp_path):
    rows = sensor_rows(seed)
    reading = read(sensor_text(rows))
    assert lasting(reading) == contacts(rows, 20) and not reading.directed
    assert reading.attributes == {
        "group": {node: f"c{int(node[1:]) % 3}" for node in reading.labels}
    }
    mirrored = read(sensor_text(rows + [(t, j, i) for t, i, j in rows]))
    assert lasting(mirrored) == lasting(reading)
    pieces = rows[:150], rows[200:], rows[140:170], rows[170:171], rows[171:205]
    assert lasting(grown(tmp_path, *map(sensor_text, pieces))) == lasting(reading)
    for options in ({"slot": "none"}, {"directed": True}):
        as_written = read(sensor_text(rows), **options)
        assert len(as_written) == len(rows) and as_written.directed and not as_written.details


def test_rows_that_show_a_sender_or_do_not_last_are_no_slots():
    rows, rng = sensor_rows(), random.Random(0)
    turned = [(t, *rng.sample(pair, 2)) for t, *pair in rows]
    scattered = sorted({(20 * rng.randrange(400), i, j) for _, i, j in rows})
    days = [(t * 4320, i, j) for t, i, j in rows]
    for content in (
        *map(sensor_text, (turned, scattered, days)),
        sensor_text(rows, "t from to a b\n"),
    ):
        assert read(content).report["slot"] is None
    assert len(read(sensor_text(days), slot="1d", time_unit="seconds")) == len(contacts(rows, 20))
    assert refusal(sensor_text(rows), slot="0").code == "bad_option"


BOUTS = "0 a b x START", "2 a b y START", "5 a b x STOP", "5 a b x START", "6 b a x POINT"
BOUTS += "7 b a x STOP", "8 c a x START", "8 c a x STOP", "9 a b x STOP"


@pytest.mark.parametrize("cut", range(3, 10))
def test_a_stop_ends_the_start_of_its_pair_and_type(cut, tmp_path):
    header = "time,actor,recipient,behavior,status"
    reading = grown(
        tmp_path, table(header, *BOUTS[:cut]), *(table(header, row) for row in BOUTS[cut - 1 :])
    )
    expected = [
        (0, "a", "b", 5),
        (2, "a", "b", None),
        (5, "a", "b", 4),
        (6, "b", "a", 0),
        (8, "c", "a", 0),
    ]
    assert lasting(reading) == expected


@pytest.mark.parametrize(
    ("name", "start", "stop"),
    [("mark", "begin", "end"), ("action", "add", "remove"), ("delta", "1", "-1")],
)
def test_starts_and_stops_under_an_unclear_header_are_asked_about(name, start, stop):
    content = table(f"from,to,time,{name}", f"a b 1 {start}", f"a b 4 {stop}")
    assert [len(read(content, **way)) for way in offered(refusal(content))] == [1, 2]


@pytest.mark.parametrize(("name", "values"), [("sign", ["1", "-1"]), ("vote", ["up", "down"])])
def test_signs_stop_nothing(name, values):
    rng = random.Random(0)
    rows = (f"{' '.join(rng.sample('abc', 2))} {k} {rng.choice(values)}" for k in range(60))
    assert len(read(table(f"from,to,time,{name}", *rows))) == 60


WATCHED = (
    "0 - - Start",
    "3 a b fight",
    "10 - - End",
    "50 a b fight",
    "100 - - Start",
    "104 b a groom",
)
WATCHED += "108 a b fight", "200 - - Start", "201 b a fight", "203 a b groom", "230 - - End"


@pytest.mark.parametrize("cut", [3, 6, 9, 11])
def test_marks_of_watching_make_periods(cut, tmp_path):
    header = "time,actor,recipient,behavior"
    pieces = table(header, *WATCHED[:cut]), table(header, *WATCHED[cut - 1 :])
    reading = grown(tmp_path, *pieces)
    pauses = np.array([reading.periods.stops, reading.periods.resumes]).T + 3
    assert pauses.tolist() == [[10, 50], [50, 100], [108, 200]] and len(reading) == 6


def test_marks_count_though_where_leaves_them_out():
    content = table("time,actor,recipient,behavior", *WATCHED)
    assert len(read(content, where="behavior:eq:fight").periods) == 4
    assert read(content, watch="none").periods.continuous


def test_a_later_export_lengthens_an_event_that_was_cut(tmp_path):
    early, late = (table("from,to,start,end", "a b 1 2", f"b c 5 {end}") for end in (6, 9))
    for pieces in ((early, late), (late, early)):
        assert lasting(grown(tmp_path, *pieces)) == [(1, "a", "b", 1), (5, "b", "c", 4)]


def test_an_append_tells_events_apart_by_their_details(tmp_path):
    header, rows = "from,to,day,type,duration", ("a b 1 x 6", "a b 1 x 4", "a b 1 x 8", "a b 1 w 8")
    reading = grown(tmp_path, table(header, *rows[:2]), table(header, *rows[1:]))
    assert reading.to_table() == read(table(header, *rows)).to_table()


def test_a_unit_is_no_calendar_without_an_origin(tmp_path):
    content, later = table("from,to,t", "a b 90", "b a 150.5"), table("from,to,t", "a b 1440")
    clock = read(content, time_unit="minutes").clock
    assert clock.calendar is None and clock.length("2h") == 120
    options = {
        "time_unit": "minutes",
        "time_origin": "2024-03-31 00:00",
        "time_zone": "Europe/Paris",
    }
    assert [time for *_, time in listed(grown(tmp_path, content, later, **options))] == [
        "2024-03-31T00:30:00Z",
        "2024-03-31T01:30:30Z",
        "2024-03-31T23:00:00Z",
    ]
    assert read(table("from,to,t", "a b 1700000000"), time_unit="seconds").clock.calendar
    assert refusal(content, time_origin="soon").code == "bad_option"


def test_columns_that_describe_the_nodes_become_attributes():
    rows = "1 a b x y out", "2 a c x y in", "3 b c y y out"
    content = table("time,user,contact,user_role,contact_role,direction", *rows)
    assert read(content).attributes == {"role": {"a": "x", "b": "y", "c": "y"}}
    assert brief(read(content)) == "a>b 0, c>a 1, b>c 2"
    assert read(content, node_attributes="none").attributes == {}
    assert list(read(content, node_attributes=["job:4:contact_role"]).attributes) == ["job"]
    changing = content + "4,a,b,z,y,out\n"
    assert read(changing).attributes == {}
    assert refusal(changing, node_attributes=["role:4:5"]).code == "repeated_node"


def test_the_hospital_gives_the_published_contacts():
    contacts = en.read_events(shared_path("sociopatterns/hospital_lyon_contacts.dat.gz"))
    assert (len(contacts), contacts.details.duration.sum()) == (14_037, 648_480)
    nurse = np.array([contacts.attributes["group"][node] == "NUR" for node in contacts.labels])
    assert (nurse[contacts.source] & nurse[contacts.target]).sum() == 5_310


def test_the_mice_were_watched_for_an_hour_at_a_time():
    mice = en.read_events(shared_path("other/mouse_cohort105.csv"))
    assert (len(mice), mice.report["rows_by_use"]["watch_marks"]) == (1_530, 69)
    assert 32 < mice.periods.exposure(0, mice.span) / 3600 < 35
