"""One pass over the rows, which keeps each event's nodes and time and accounts for the rest."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entempo_engine.numerics.arrays import Counts, Ids
from entempo_engine.progress import Progress
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.formats.table import Table
from entempo_engine.reading.options import ReadOptions, too_large
from entempo_engine.reading.rows import LIST_MARK, Rows, matching
from entempo_engine.reading.sieve import Sieve
from entempo_engine.reading.times.formats import TimeReader

FIRST_ROWS = 5
_COUNT_FIRST = 0.15  # past this share of the limit, count all rows before keeping more
_USUAL_ROWS = 2_000_000  # at which the progress bar is half way, as the total is unknown
_CODED_AT_ONCE = 2**23  # bytes
_TOTAL = r"(?i)^(grand )?(totals?|sum|summe|gesamt):?$"


@dataclass
class Scan:
    """Row k went from cells[source[k]] to cells[target[k]]. `lines` are those of the first rows."""

    cells: pa.Array
    source: Ids
    target: Ids
    whole: Counts
    fraction: Counts
    lines: list[int]
    counts: Counter[str]
    first_skipped: str | None = None


def scan(
    table: Table, roles: Roles, times: TimeReader, options: ReadOptions, progress: Progress
) -> Scan:
    sieve = Sieve(table, roles, times, options)
    instants = []
    lines: list[int] = []
    kept, counted, most = 0, False, table.limits.max_events
    with ThreadPoolExecutor(2) as pool:
        ends = _Coder(pool)
        for block in _one_ahead(table.blocks(), pool):
            progress.step("Reading rows", kept / (kept + _USUAL_ROWS))
            rows, parsed = sieve.events(block)
            ends.add(rows.column(roles.source), rows.joined(roles.target, LIST_MARK))
            instants.append(parsed)
            lines += rows.lines[: FIRST_ROWS - len(lines)].tolist()
            if (kept := kept + len(rows)) > most:
                raise too_large("The file", most, "events")
            if kept > _COUNT_FIRST * most and not counted:
                counted = True
                _check_count(table, progress)
        cells, source, target = ends.finish()
    times.check_zones()
    whole = np.concatenate([part.whole for part in instants])
    fraction = np.concatenate([part.fraction for part in instants])
    found = Scan(cells, source, target, whole, fraction, lines, sieve.counts, sieve.first_skipped)
    _drop_totals(found)
    return found


def _one_ahead(blocks: Iterator[Rows], pool: Executor) -> Iterator[Rows]:
    """Splits the next block on another thread while this one is read."""
    coming = pool.submit(next, blocks, None)
    while (block := coming.result()) is not None:
        coming = pool.submit(next, blocks, None)
        yield block


def _check_count(table: Table, progress: Progress) -> None:
    count = 0
    for rows in table.blocks():
        progress.check()
        count += int((~rows.marked).sum())
        if count > table.limits.max_events:
            raise too_large("The file", table.limits.max_events, "events")


class _Coder:
    """Numbers the distinct cells. Many blocks are hashed at once, as each start has its cost."""

    def __init__(self, pool: Executor) -> None:
        self._pool = pool
        self._waiting: list[pa.StringArray] = []
        self._coded: list[Future[pa.DictionaryArray]] = []

    def add(self, sources: pa.StringArray, targets: pa.StringArray) -> None:
        if sum(cells.nbytes for cells in self._waiting) > _CODED_AT_ONCE:
            self._encode()
        self._waiting += [sources, targets]

    def _encode(self) -> None:
        cells, self._waiting = self._waiting[::2] + self._waiting[1::2], []
        self._coded.append(self._pool.submit(lambda: pa.concat_arrays(cells).dictionary_encode()))

    def finish(self) -> tuple[pa.Array, Ids, Ids]:
        """The distinct cells, and the positions of the sources and the targets among them."""
        self._encode()
        parts = [future.result() for future in self._coded]
        every = pa.concat_arrays([part.dictionary.cast(pa.large_string()) for part in parts])
        coded = every.dictionary_encode()
        starts = np.cumsum([0, *(len(part.dictionary) for part in parts)])

        def recode(part: pa.DictionaryArray, start: int) -> Ids:
            return coded.indices[start:].take(part.indices).to_numpy().reshape(2, len(part) // 2)

        source, target = np.concatenate(list(self._pool.map(recode, parts, starts)), axis=1)
        return coded.dictionary, source, target


def _drop_totals(found: Scan) -> None:
    """A spreadsheet's last row of sums is no event."""
    if len(found.source) < 2:
        return
    last = found.source[-1]
    if matching(found.cells[last : last + 1], _TOTAL)[0] and not (
        (found.source[:-1] == last).any() or (found.target == last).any()
    ):
        found.source, found.target = found.source[:-1], found.target[:-1]
        found.whole, found.fraction = found.whole[:-1], found.fraction[:-1]
        found.counts["totals_rows"] += 1
