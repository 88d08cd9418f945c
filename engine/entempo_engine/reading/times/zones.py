"""From the wall clock of a zone to UTC, across the hours that it skips and repeats."""

from datetime import datetime, timedelta, tzinfo

import numpy as np
import pyarrow as pa

from entempo_engine.numerics.arrays import Counts, Flags
from entempo_engine.reading.rows import each_distinct
from entempo_engine.reading.times.dates import DAY

_EPOCH = datetime(1970, 1, 1)
_IN_ORDER = 0.9  # of the steps from row to row
_JITTER = 60
_NO_PAUSE = 900


def utc_offsets(wall: Counts, zone: tzinfo) -> tuple[Counts, Counts]:
    """Seconds east of UTC, by the rule before a clock change and by the rule after it.

    The first is larger in a repeated hour, and smaller in an hour that does not exist.
    """

    def east(seconds: Counts, fold: int) -> Counts:
        def of(second: int) -> int:
            moment = (_EPOCH + timedelta(seconds=second)).replace(tzinfo=zone, fold=fold)
            return (moment.utcoffset() or timedelta()) // timedelta(seconds=1)

        return each_distinct(pa.array(seconds), of, pa.int32()).to_numpy().copy()

    midnight = wall - wall % DAY
    before, after = east(midnight, 0), east(midnight + DAY - 1, 1)
    changing = before != after
    minutes = wall[changing] // 60 * 60
    before[changing], after[changing] = east(minutes, 0), east(minutes, 1)
    return before, after


def to_utc(wall: Counts, zoned: Flags, zone: tzinfo) -> tuple[Counts, int]:
    """Also counts the times of a repeated hour that nothing places, and that count as its first.

    In a log that is in order, the second pass begins where the clock steps back.
    """
    before, after = utc_offsets(wall, zone)
    whole = wall - before * ~zoned
    repeated = np.flatnonzero((before > after) & ~zoned)
    unplaced, way = len(repeated), ordering(np.diff(whole)) if len(repeated) else 0
    breaks = (np.diff(repeated) > 1) | (np.abs(np.diff(wall[repeated])) > DAY)
    for run in np.split(repeated, np.flatnonzero(breaks) + 1) if way else ():
        run = run[::way]
        back = -np.diff(wall[run])
        if back.max(initial=0) > 0 and 1 in ((back > 0).sum(), (back > _JITTER).sum()):
            later = run[back.argmax() + 1 :]
        elif _runs_out(run, wall, way):
            later = run
        else:
            continue
        whole[later] = wall[later] - after[later]
        unplaced -= len(run)
    return whole, unplaced


def _runs_out(run: Counts, wall: Counts, way: int) -> bool:
    """Whether a file opens with these rows and goes on with no hour's pause, as a piece may."""
    if len(run) < 3 or run[0] != (0 if way > 0 else len(wall) - 1) or len(run) == len(wall):
        return False
    return bool(0 <= wall[run[-1] + way] - wall[run[-1]] <= _NO_PAUSE)


def ordering(steps: Counts) -> int:
    """1 if the rows are in order of time but for a few, -1 if the newest is first, and else 0."""
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if min(rises, falls) > max((1 - _IN_ORDER) * (rises + falls), 1):
        return 0
    return 1 if rises >= falls else -1
