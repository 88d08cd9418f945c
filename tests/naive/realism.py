"""Statistics of events by their definitions. An event is (time, source, target)."""

import itertools
import statistics


def reached(events, origin, directed):
    """The other nodes at the end of a path of strictly increasing times."""
    since = {origin: float("-inf")}
    for time, i, j in sorted(events):
        for a, b in [(i, j)] if directed else [(i, j), (j, i)]:
            if since.get(a, time) < time:
                since.setdefault(b, time)
    return set(since) - {origin}


def joined_pairs(events, directed):
    nodes = {node for _, i, j in events for node in (i, j)}
    return sum(len(reached(events, origin, directed)) for origin in nodes)


def spells(events, start, end, duration):
    """The events of each whole spell, with its ends. The last one includes its end."""
    count = max(int((end - start) // duration), 1)
    for k in range(count):
        first, last = start + k * duration, start + (k + 1) * duration
        inside = [e for e in events if first <= e[0] < last or (k == count - 1 and e[0] == last)]
        yield first, last, inside


def burstiness(timelines):
    gaps = [b - a for times in timelines for a, b in itertools.pairwise(sorted(set(times)))]
    mean, sd = statistics.fmean(gaps), statistics.pstdev(gaps)
    return (sd - mean) / (sd + mean)
