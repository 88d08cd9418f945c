"""What a piece adds to a log, against counting by hand."""

from collections import Counter
from decimal import Decimal

import numpy as np
import pytest

from entempo_engine.numerics.matching import beyond
from entempo_engine.reading import appending, read_events
from entempo_engine.reading.log import events_of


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
