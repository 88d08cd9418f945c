"""Logs with nothing to find, and with bursts or communities planted. Each takes a generator."""

import numpy as np

from entempo_engine.analyses.fit.bursts import burst_test
from entempo_engine.analyses.fit.communities import community_test
from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.events.periods import Periods
from entempo_engine.progress import SILENT
from tests.generated_logs import DAY, dated

HOUR = 3600


def office(rng, count=3000, days=28, opens=9.0, hours=8.0, weekend=0.0, trend=1.0, swing=0.0):
    """Independent times. The rate grows `trend`-fold, and days differ by a lognormal `swing`."""
    day = np.arange(days)
    level = (
        np.where(day % 7 < 5, 1, weekend) * trend ** (day / days) * rng.lognormal(0, swing, days)
    )
    day = rng.choice(days, count, p=level / level.sum())
    return day * DAY + (opens + hours * rng.random(count)) * HOUR


def uneven(rng, count, nodes=40, spread=1.0, groups=1, loyalty=0.0):
    """Ends by activity alone, but that a share `loyalty` stays in the source's group."""
    activity, group = rng.lognormal(0, spread, nodes), np.arange(nodes) % groups
    source, *others = rng.choice(nodes, (40, count), p=activity / activity.sum())
    fits = (group[others] == group[source]) | (rng.random(count) >= loyalty)
    return source, np.array(others)[fits.argmax(0), np.arange(count)]


def log(rng, time, tick=0.001, unit=None, directed=True, ends=None):
    """Dated, or in plain numbers of `unit` seconds."""
    ends, time = ends or uneven(rng, len(time)), time // tick * tick
    if unit:
        return Events.from_arrays(*ends, time / unit, directed=directed)
    return dated(*ends, time, directed)


def _timetable(rng):
    """Breaks of ten minutes, at other times on each weekday."""
    day, lesson = rng.integers(28, size=4000), rng.integers(6, size=4000)
    return day * DAY + 8 * HOUR + lesson * 3300 + day % 7 * 420 + 600 * rng.random(4000)


def _clock_change(rng):
    time = office(rng, 20_000, 56, opens=8.5)
    return log(rng, time - HOUR * (time > 28 * DAY))


def _shifts(rng):
    """Each sender has hours of its own, and works on some days only."""
    source, target = uneven(rng, 12_000)
    time = office(rng, 12_000, opens=0, hours=4) + rng.uniform(0, 19 * HOUR, 40)[source]
    return log(rng, time, ends=(source, target))


def _broadcasts(rng):
    time, (source, _) = office(rng, 1500), uneven(rng, 1500)
    copies = rng.geometric(0.4, 1500)
    return log(
        rng, time.repeat(copies), 1, ends=(source.repeat(copies), uneven(rng, copies.sum())[1])
    )


def _sessions(rng):
    """Watched for 40 minutes at a time, at any hour."""
    starts = np.arange(60) * DAY / 2 + rng.uniform(0, 10 * HOUR, 60)
    time = rng.choice(starts, 3000) + 2400 * rng.random(3000)
    events = log(rng, time, unit=1)
    first = events.clock.offset(0)
    return events.watched(Periods.of(starts + first - 1, starts + first + 2400))


NO_BURSTS = {
    "office hours": lambda r: log(r, office(r)),
    "few events": lambda r: log(r, office(r, 300)),
    "many events": lambda r: log(r, office(r, 40_000, opens=8.6, hours=7.7, weekend=0.1)),
    "five days": lambda r: log(r, office(r, days=5, opens=8.5)),
    "one day": lambda r: log(r, r.normal(12 * HOUR, 2 * HOUR, 5000)),
    "growth and busy days": lambda r: log(r, office(r, days=90, trend=10, swing=0.5)),
    "a timetable": lambda r: log(r, _timetable(r), 1),
    "a clock change": _clock_change,
    "personal shifts": _shifts,
    "several recipients": _broadcasts,
    "short sessions": _sessions,
    "whole minutes": lambda r: log(r, office(r, 10_000, swing=0.5), 60),
    "seven-minute steps": lambda r: log(r, office(r), 420, directed=False),
    "whole hours": lambda r: log(r, office(r, swing=0.3), HOUR),
    "dates alone": lambda r: log(r, office(r, days=200, weekend=0.2, trend=3), DAY),
    "plain seconds": lambda r: log(r, office(r, opens=8.5), 1, unit=1),
    "plain days": lambda r: log(r, office(r, days=300), unit=DAY),
    "an odd unit": lambda r: log(r, office(r, 10_000, 120, trend=4, swing=0.3), unit=37.3),
    "an odd unit, four days": lambda r: log(r, office(r, days=4), unit=20),
    "a plain timetable": lambda r: log(r, _timetable(r), 1, unit=1),
    "a plain trend": lambda r: log(r, 1e5 * r.random(5000) ** 0.4, unit=1),
}


def excited(rng, time, branching, delay, on_pair=False, nodes=40, **form):
    """Each event sets off `branching` more, on its own pair or on any."""
    generations = [(*uneven(rng, len(time), nodes), time)]
    while len(time):
        source, target, time = generations[-1]
        parent = np.repeat(np.arange(len(time)), rng.poisson(branching, len(time)))
        ends = (target[parent], source[parent]) if on_pair else uneven(rng, len(parent), nodes)
        generations.append((*ends, time := time[parent] + rng.exponential(delay, len(parent))))
    source, target, time = map(np.concatenate, zip(*generations, strict=True))
    return log(rng, time, ends=(source, target), **form)


BURSTS = {
    "any pair, 2 min": lambda r: excited(r, office(r, 1500), 0.5, 120),
    "any pair, weak": lambda r: excited(r, office(r, 2400), 0.2, 60),
    "any pair, 10 min": lambda r: excited(r, office(r, 1500), 0.5, 600),
    "any pair, 30 min": lambda r: excited(r, office(r, 1500), 0.5, 1800),
    "replies, 30 min": lambda r: excited(r, office(r, 1500), 0.5, 1800, True),
    "few events": lambda r: excited(r, office(r, 200), 0.5, 120),
    "a busy log": lambda r: excited(r, office(r, 20_000, 7), 0.3, 300, True),
    "whole minutes": lambda r: excited(r, office(r, 1500), 0.5, 120, tick=60),
    "plain seconds": lambda r: excited(r, office(r, 1500), 0.5, 120, unit=1),
    "no rhythm": lambda r: excited(r, 2000 * r.random(1000), 0.5, 1, unit=1),
}


def network(rng, pairs, repeats=None, directed=True, **mixing):
    """So many draws of a pair, each with one event or with `repeats(rng, pairs)` in both ways."""
    ends = np.array(uneven(rng, pairs, **mixing))
    if repeats:
        ends = ends.repeat(repeats(rng, pairs), axis=1)
        ends = np.where(rng.random(ends.shape[1]) < 0.4, ends[::-1], ends)
    return Events.from_arrays(*ends, rng.random(ends.shape[1]), directed=directed)


def _often(rng, count):
    return rng.geometric(0.1, count)


def _heavy(rng, count):
    return np.ceil(rng.lognormal(1, 1.5, count)).astype(int)


def _roles(rng):
    """Those who send most are not those who receive most."""
    return Events.from_arrays(uneven(rng, 4000)[0], uneven(rng, 4000)[0], rng.random(4000))


def _two_mode(rng):
    source, target = uneven(rng, 2000)[0], uneven(rng, 2000, 25)[0] + 40
    return Events.from_arrays(source, target, rng.random(2000)).as_two_mode()


NO_COMMUNITIES = {
    "even nodes": lambda r: network(r, 3000, spread=0),
    "uneven nodes": lambda r: network(r, 3000),
    "very uneven, undirected": lambda r: network(r, 3000, spread=2, nodes=100, directed=False),
    "sparse": lambda r: network(r, 1000, nodes=500),
    "twelve nodes": lambda r: network(r, 1000, nodes=12),
    "repeating pairs": lambda r: network(r, 300, _often, nodes=60),
    "few repeating pairs": lambda r: network(r, 60, _often, nodes=25, directed=False),
    "heavy-tailed pairs": lambda r: network(r, 600, _heavy, nodes=60),
    "senders and receivers": _roles,
    "two-mode": _two_mode,
}
COMMUNITIES = {
    "four groups": lambda r: network(r, 2000, groups=4, loyalty=0.6),
    "weak groups": lambda r: network(r, 3000, nodes=60, groups=3, loyalty=0.25),
    "twenty nodes": lambda r: network(r, 1000, nodes=20, spread=0.5, groups=2, loyalty=0.7),
    "sparse": lambda r: network(r, 2000, nodes=400, groups=5, loyalty=0.7),
    "repeating pairs": lambda r: network(r, 500, _often, nodes=60, groups=4, loyalty=0.7),
    "heavy-tailed pairs": lambda r: network(r, 800, _heavy, nodes=60, groups=4, loyalty=0.7),
}


def drawn(make, seeds):
    return (make(np.random.default_rng(seed)) for seed in seeds)


def claims_bursts(events):
    return bool((burst_test(events, SILENT) or {}).get("real"))


def claims_communities(events):
    """All of the test's blocks are its own, so it is given just one."""
    one = Blocks(np.zeros(events.n_nodes, np.int32), np.array(["1"], object), "entempo", 0.0)
    return bool((community_test(events, one, 1.0, 0, SILENT) or {}).get("real"))
