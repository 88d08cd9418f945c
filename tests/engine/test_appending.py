"""What a piece adds to a log, against counting by hand."""

from collections import Counter
from decimal import Decimal

import numpy as np
import pytest

import entempo_engine as en
from entempo_engine.numerics.matching import beyond
from entempo_engine.reading import appending, read_events
from entempo_engine.reading.log import events_of
from tests.log_pieces import STYLES, log_and_pieces


def columns(rng, size):
    return (*rng.integers(5, size=(2, size), dtype=np.int32), *rng.integers(-2, 2, size=(2, size)))


def counted(events, directed):
    return Counter(
        (*(row[:2] if directed else sorted(row[:2])), *row[2:]) for row in zip(*events, strict=True)
    )


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("size", [1, 300, 3000])
def test_the_difference_is_that_of_multisets(directed, size):
    rng = np.random.default_rng(size)
    piece, logs = columns(rng, size), [columns(rng, 400), columns(rng, 100)]
    left = beyond(piece, logs, directed)
    expected = counted(piece, directed) - counted(logs[0], directed) - counted(logs[1], directed)
    assert counted([column[left] for column in piece], directed) == expected


def read(folder, times):
    lines = [f"n{k % 5},n{(k + 1) % 5},{time}\n" for k, time in times]
    (folder / "log.csv").write_text("source,target,time\n" + "".join(lines))
    return read_events(folder / "log.csv")


@pytest.mark.parametrize("places", [0, 1, 3, 6, 9])
@pytest.mark.parametrize("origin", [-5000, 0, 1_700_000_000])
def test_times_of_few_digits_come_back_from_their_events(tmp_path, places, origin):
    ticks = np.sort(np.random.default_rng(places).integers(10 ** (5 + places), size=1500))
    times = [origin + Decimal(tick).scaleb(-places) for tick in ticks.tolist()]
    reading = read(tmp_path, enumerate(times))
    log = appending.recovered(reading)
    assert appending.is_recoverable(reading.log)
    exact = zip(log.whole.tolist(), log.fraction.tolist(), strict=True)
    assert [whole + Decimal(fraction).scaleb(-18) for whole, fraction in exact] == times


@pytest.mark.parametrize(
    "write",
    [repr, "{:.18e}".format, lambda t: int(t * 1e13) + 17 * 10**17],
    ids=["repr", "%e", "ns"],
)
def test_events_whose_times_were_rounded_still_match_their_rows(tmp_path, write):
    """The first release kept no exact times."""
    seconds = np.cumsum(np.random.default_rng(0).exponential(size=6000)).tolist()
    times = list(enumerate(map(write, [*seconds[:3000], *np.round(seconds[3000:], 1).tolist()])))
    stored, whole = read(tmp_path, times[500:5000]), read(tmp_path, times)
    assert not appending.is_recoverable(stored.log)
    log = appending.recovered(stored)
    new = appending.addition([log], appending.aligned(whole.log, stored, log), whole.report)
    assert appending.size(new.log) == 1500
    grown = events_of(appending.joined([log, new.log]), whole.report)
    assert grown.time == pytest.approx(whole.time, rel=1e-15)
    assert (grown.source == whole.source).all()


@pytest.mark.parametrize("style", STYLES)
def test_any_pieces_give_the_events_of_the_whole(tmp_path, style):
    def saved(content):
        (tmp_path / "log.txt").write_bytes(content)
        return tmp_path / "log.txt"

    def held(events):
        arrays = events.time, events.source, events.target, events.labels, events.periods.stops
        return [array.tolist() for array in arrays], events.clock.text(0), events.possible.count

    for seed in range(4):
        log, (first, *later) = log_and_pieces(style, seed)
        grown = en.read_events(saved(first), **STYLES[style][2])
        for piece in later:
            grown = en.append_events(grown, saved(piece))
        assert held(grown) == held(en.read_events(saved(log), **STYLES[style][2]))


@pytest.mark.parametrize(
    ("piece", "changes", "outcome"),
    [
        ("from,to,ts\n", {}, 2),
        ("from,to,ts\na,a,1700000300\n", {}, 2),
        ("a,c,1700000300\n", {}, 3),
        ("to,ts,from\nb,1700000100,a\n", {}, 2),
        ("Service Unavailable\n", {}, None),
        ("from,to,ts\na,b,soon\n", {"skip_bad_rows": True}, None),
        ("from,to,ts\na,b,1700000300000\n", {}, None),
        ("from,to,ts\na,b,1700000300\n", {"directed": False}, None),
    ],
)
def test_a_quiet_night_adds_nothing_and_a_wrong_file_is_refused(tmp_path, piece, changes, outcome):
    (tmp_path / "first.csv").write_text("from,to,ts\na,b,1700000100\nb,c,1700000200\n")
    (tmp_path / "piece.csv").write_text(piece)
    first = en.read_events(tmp_path / "first.csv")
    if outcome is None:
        with pytest.raises(en.InputError):
            en.append_events(first, tmp_path / "piece.csv", **changes)
    else:
        assert len(en.append_events(first, tmp_path / "piece.csv", **changes)) == outcome
