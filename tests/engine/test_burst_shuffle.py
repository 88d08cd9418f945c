from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from entempo_engine import Events, Subset, shuffle
from entempo_engine.surrogates.shuffles.methods import Shuffle
from tests.known_processes import rows
from tests.naive.bursts import bursts


def log(seed, count=250, nodes=12, instants=400, directed=True):
    rng = np.random.default_rng(seed)
    source = rng.choice(nodes, count, p=rng.dirichlet(np.ones(nodes)))
    target = (source + rng.geometric(0.4, count) % (nodes - 1) + 1) % nodes
    return Events.from_arrays(source, target, rng.integers(instants, size=count), directed=directed)


def copies(events, delta, count=3, window=None):
    surrogate = Shuffle.of(events, events.span, "burst_shuffle", window, delta).surrogate()
    return [rows(surrogate.draw(3, replicate)) for replicate in range(count)]


@pytest.mark.parametrize("seed", range(12))
def test_every_copy_has_the_same_bursts_at_the_same_start_times(seed):
    events = log(seed, instants=[150, 400, 900][seed % 3], directed=seed % 4 > 0)
    events = Subset(max_silence=6 if seed % 2 else None).apply(events)
    delta, window = 1 + seed, 100 if seed % 5 == 0 else None

    def of(copy):
        found = bursts(copy, delta, events.directed, lambda t: int(events.periods.number(t)))
        return sorted(t for t, _ in found), Counter((t // (window or 1e9), b) for t, b in found)

    for copy in copies(events, delta, window=window):
        time = np.array([event[0] for event in copy])
        assert copy != rows(events) and of(copy) == of(rows(events))
        assert events.periods.hold(time).all() and time.max() <= events.span


def test_every_arrangement_that_keeps_the_bursts_is_equally_likely():
    events = Events.from_arrays(list("abacde"), list("babzzz"), [0, 2, 6, 8, 12, 13])
    starts, shapes = zip(*bursts(rows(events), 2, True), strict=True)
    allowed = set()
    for order in permutations(shapes):
        placed = zip(starts, order, strict=True)
        copy = sorted((start + t, i, j) for start, shape in placed for t, i, j in shape)
        if copy[-1][0] <= events.span and len(bursts(copy, 2, True)) == len(shapes):
            allowed.add(tuple(copy))
    seen = Counter(tuple(copy) for copy in copies(events, 2, 2000))
    assert set(seen) == allowed and len(allowed) < 120
    assert chisquare(list(seen.values())).pvalue > 0.001


def test_decimal_times_tie_as_whole_ones_do():
    events = log(0)
    tenths = Events.from_arrays(events.source, events.target, events.time / 10)
    whole = Events.from_arrays(events.source, events.target, events.time)
    (moved,), (expected,) = copies(tenths, 0.3, 1), copies(whole, 3, 1)
    assert moved == [(t / 10, i, j) for t, i, j in expected]


def test_bursts_that_fit_nowhere_else_are_reported():
    events = log(0, count=2000, nodes=4, directed=False)
    codes = [
        [notice.code for notice in shuffle(events, "burst_shuffle", delta=delta).notices]
        for delta in (0.5, 100)
    ]
    assert codes == [[], ["bursts_stay"]]
