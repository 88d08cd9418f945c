import time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from entempo_engine.reading.times.instants import Times
from tests.event_files import listed, notice_codes, offered, read, refusal


def timed(*times):
    return "from\tto\ttime\n" + "".join(f"a\tb\t{t}\n" for t in times)


def times_of(reading):
    return [t for _, _, t in listed(reading)]


@pytest.fixture
def far_zone(monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31T14:05:00",
        "2024-01-31 14:05",
        "2024-01-31T14:05:00.000000Z",
        "2024-01-31T19:35:00+05:30",
        "2024-01-31 09:05:00 -0500",
        "2024-01-31 14:05:00 UTC",
        "2024-01-31T15:05:00+01:00[Europe/Paris]",
        "2024/1/31 14:05:00,0",
        "31/01/2024 14:05",
        "31.01.24, 14:05",
        "1/31/2024 2:05:00 PM",
        "1/31/24 2:05\N{NARROW NO-BREAK SPACE}p.m.",
        "31-JAN-2024 14:05",
        "January 31st, 2024 at 2:05 pm",
        "Wed, 31 Jan 2024 06:05:00 -0800 (PST)",
        "Wed, 31 Jan 24 09:05 EST",
        "Wed Jan 31 14:05:00 +0000 2024",
        "31/Jan/2024:14:05:00 +0000",
        "20240131140500",
        "20240131T140500Z",
    ],
)
def test_dates_are_read_whatever_the_servers_zone(text, far_zone):
    reading = read(timed(text))
    assert times_of(reading) == ["2024-01-31T14:05:00Z"]
    assert reading.clock.origin == "1706709900"


def test_noon_midnight_and_two_digit_years():
    found = times_of(read(timed("12/31/99 12:30 AM", "12/31/99 12:30 PM", "1/1/00")))
    assert found == ["1999-12-31T00:30:00Z", "1999-12-31T12:30:00Z", "2000-01-01T00:00:00Z"]


def test_day_and_month_are_decided_by_the_whole_column():
    early = ["01/02/2024 10:00:00.000000000000000000000000"] * 50_000  # more than one block
    assert read(timed(*early, "02/13/2024")).report["start"] == "2024-01-02T10:00:00Z"
    assert read(timed(*early, "13/02/2024")).report["start"] == "2024-02-01T10:00:00Z"
    assert times_of(read(timed("02/02/2024"))) == ["2024-02-02T00:00:00Z"]
    assert refusal(timed("13/01/2024", "14/01/2024", "01/15/2024")).details["line"] == 4


@pytest.mark.parametrize(
    ("times", "starts"),
    [
        (["01/02/2024", "03/04/2024"], ["2024-02-01T00:00:00Z", "2024-01-02T00:00:00Z"]),
        (["24-01-05", "24-01-31"], ["2005-01-24T00:00:00Z", "2024-01-05T00:00:00Z"]),
        (["1,250", "2,500"], [1250, 1.25]),
        (["2024-01-01T10:00+02:00", "2024-01-01T07:00"], ["2024-01-01T07:00:00Z"]),
    ],
)
def test_ambiguous_times_are_asked_about(times, starts):
    error = refusal(timed(*times))
    assert error.code == "ambiguous_time"
    assert [read(timed(*times), **way).report["start"] for way in offered(error)] == starts


def test_time_options():
    spring = read(timed("2024-03-31 01:30", "2024-03-31 03:30"), time_zone="Europe/Paris")
    assert times_of(spring) == ["2024-03-31T00:30:00Z", "2024-03-31T01:30:00Z"]
    patterned = read(timed("2024d031 14h05"), time_format="%Yd%j %Hh%M")
    assert times_of(patterned) == ["2024-01-31T14:05:00Z"]
    assert "spreadsheet_dates" in notice_codes(read(timed("45322.5")))
    assert times_of(read(timed("45322.5"), time_format="spreadsheet")) == ["2024-01-31T12:00:00Z"]
    assert times_of(read(timed("20240131"), time_format="number")) == [20240131]
    assert read(timed(5), time_unit="seconds").clock.unit == "seconds"
    assert read(timed(1_600_000_000), time_unit="none").clock.unix_unit is None
    bad = {"time_format": "%Q", "time_unit": "moons", "time_zone": "Mars/Base", "decimal": "x"}
    for name, value in bad.items():
        assert name in refusal(timed(1), **{name: value}).message


def test_times_of_day_count_in_seconds():
    reading = read(timed("0:01:05.5", "26:00:00"))
    assert times_of(reading) == [65.5, 93_600] and "no_dates" in notice_codes(reading)


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        (0, None),
        (-7, None),
        (1_700_000_000, "seconds"),
        (1_700_000_000_123, "milliseconds"),
        (1_700_000_000_123_456, "microseconds"),
        (1_700_000_000_123_456_789, "nanoseconds"),
        (Decimal("1700000000.987654321"), "seconds"),
        (Decimal("-0.75"), None),
    ],
)
@pytest.mark.parametrize("gaps", [["0", "1", "3"], ["0", "0.1", "0.300000001", "831.5986141"]])
def test_shifting_the_clock_changes_no_offset(start, unit, gaps):
    events = read(timed(*(start + Decimal(gap) for gap in reversed(gaps))))
    assert events.time.tolist() == list(map(float, gaps))
    assert (Decimal(events.clock.origin), events.clock.unix_unit) == (start, unit)


def test_a_self_loop_does_not_set_the_origin():
    events = read("a a 0.1\na b 1000000.3\nb a 1000000.4\n")
    assert events.time.tolist() == [0, 0.1] and events.clock.origin == "1000000.3"


def test_numbers_are_parsed_as_decimal_parses_them():
    rng = np.random.default_rng(0)
    values = rng.normal(size=500) * 10.0 ** rng.integers(-3, 15, 500)
    texts = [form % value for value in values for form in ("%d", "%.3f", "%+.9e", "%.12G")]
    parsed = Times.of_numbers(pa.array(texts))
    assert parsed.readable.all()
    exact = [int(w) * 10**18 + int(f) for w, f in zip(parsed.whole, parsed.fraction, strict=True)]
    assert exact == [int(Decimal(text).scaleb(18)) for text in texts]
    others = ["", "-", ".", "1e", "1.2.3", "nan", "inf", "0x10", "1e19", "1e-30", "9" * 19, "1 2"]
    assert not Times.of_numbers(pa.array(others)).readable.any()


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("5", "soon"),
        ("5", ""),
        ("5", "NaN"),
        ("5", "2024-01-01"),
        ("2024-01-01", "2023-02-29"),
        ("2024-01-01", "2024-01-01 25:00"),
        ("2024-01-01", "2024-01-01 13:00 PM"),
        ("2024-01-01", "0001-01-01"),
        ("2024-01-01", "2024-01-01 10:00 XYZ"),
    ],
)
def test_an_unreadable_time_is_an_error_unless_skipped(good, bad):
    error = refusal(timed(good, bad, good))
    assert (error.code, error.details["line"], error.details["value"]) == ("bad_time", 3, bad)
    assert "Line 3" in error.message and "skip_bad_rows" in error.message
    reading = read(timed(good, bad, good), skip_bad_rows=True)
    assert (reading.report["skipped_rows"], len(reading)) == (1, 2)
    assert "skipped_rows" in notice_codes(reading)


@pytest.mark.parametrize(
    ("extra", "codes"),
    [
        ([], set()),
        ([0], {"stray_times"}),
        ([1_900_000_000], {"stray_times"}),
        (range(1_600_200_000, 1_600_300_000, 500), {"long_silence"}),
    ],
)
def test_silences_and_stray_dates_are_pointed_out(extra, codes):
    steady = 1_600_000_000 + np.random.default_rng(0).integers(0, 100_000, 300)
    assert notice_codes(read(timed(*steady, *extra))) == codes


def test_lost_digits_are_pointed_out():
    assert "rounded_times" in notice_codes(read(timed("1.60001E+09", "1.60002E+09")))
    years_apart = read(timed(16 * 10**17, 17 * 10**17, 17 * 10**17 + 1))
    assert "rounded_times" in notice_codes(years_apart)
