"""Small event files for the reader's tests, and what is expected of them."""

import csv
import io
from tempfile import NamedTemporaryFile

import pytest

from entempo_engine.errors import InputError
from entempo_engine.reading import ReadLimits, read_events


def read(content, limits=None, **options):
    with NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        return read_events(file.name, limits=limits or ReadLimits(), **options)


def listed(reading):
    """(source, target, time on the file's clock) for each event, in order."""
    events = reading
    times = map(events.clock.instant, events.time)
    return list(zip(events.labels[events.source], events.labels[events.target], times, strict=True))


def refusal(content, limits=None, **options):
    with pytest.raises(InputError) as caught:
        read(content, limits, **options)
    return caught.value


def notice_codes(reading):
    return {notice.code for notice in reading.notices}


def offered(error):
    return [way["options"] for way in error.details["readings"]]


def table(header, *rows, delimiter=","):
    """Rows are given with spaces between their cells, and _ for a space or - for nothing."""
    text = io.StringIO()
    cells = [[("" if c == "-" else c.replace("_", " ")) for c in row.split()] for row in rows]
    csv.writer(text, delimiter=delimiter).writerows([header.split(","), *cells])
    return text.getvalue()


def brief(reading):
    """Such as "a>b 0, b>a 60": the events, with their times since the first."""
    events = zip(listed(reading), reading.time, strict=True)
    return ", ".join(f"{source}>{target} {time:g}" for (source, target, _), time in events)
