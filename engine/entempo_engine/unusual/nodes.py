"""Each node's periods against its usual share of everyone's events."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entempo_engine.events import Events
from entempo_engine.mark_layers.ranking import largest
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids
from entempo_engine.progress import Progress
from entempo_engine.unusual.cells import EVENTS, ONE_SIDED, PARTNERS, Cells, cells_of
from entempo_engine.unusual.grid import Grid
from entempo_engine.unusual.significance import discoveries, p_values, surprise

MOST_LISTED = 1000

_MORE, _FEWER = 1, -1
_PRIOR_CELLS = 50.0  # bursts are so uneven that a node's own scatter needs many cells to show
_ALIKE = 3.0  # cells are compared with those whose expectation is theirs to this factor
_WORKED_OUT = 5 * MOST_LISTED  # cells of each test, picked by a rough score


@dataclass(frozen=True, eq=False)
class NodeVerdicts:
    """The cells with the least p-values, ascending, each with the measure that gave it."""

    node: Ids
    period: Ids
    observed: Ids
    expected: Floats
    measure: Counts
    value: Ids
    p_value: Floats
    unusual: Flags
    n_tests: int


def judge_nodes(events: Events, grid: Grid, usual: Floats, progress: Progress) -> NodeVerdicts:
    """`usual` is each period's expected count, or NaN.

    A node's share is taken of that count or of the period's real one, whichever explains it better.
    So it is not unusual to go along with everyone else, nor to keep one's pace when they do not.
    """
    progress.step("Counting each node's periods")
    cells, n_tests = cells_of(events, grid)
    tests = [(EVENTS, _MORE), (EVENTS, _FEWER), (PARTNERS, _MORE)]
    if events.directed and not events.possible.bipartite:
        tests.append((ONE_SIDED, _MORE))
    totals = _totals(cells, grid, usual)
    found = []
    for done, (measure, side) in enumerate(tests, 1):
        progress.step("Judging each node's periods", done / (1 + len(tests)))
        rows, surprises = _surprises(cells, measure, side, totals[side])
        found.append((rows, np.full(len(rows), measure), p_values(surprises, n_tests)))

    rows, measures, p = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(p, kind="stable")
    least = order[np.sort(np.unique(rows[order], return_index=True)[1])][:MOST_LISTED]
    rows, measures, p = rows[least], measures[least], np.minimum(len(tests) * p[least], 1.0)
    observed, period = cells.observed[EVENTS, rows], cells.period[rows]
    low, high = (cells.share[EVENTS, rows] * totals[side][period] for side in (_FEWER, _MORE))
    return NodeVerdicts(
        cells.node[rows],
        period,
        observed,
        np.where(observed > np.sqrt(low * high), high, low),
        measures,
        cells.observed[measures, rows],
        p,
        discoveries(p, n_tests),
        n_tests,
    )


def _totals(cells: Cells, grid: Grid, usual: Floats) -> dict[int, Floats]:
    """The least and the most that each period's volume may be taken for."""
    counts = grid.counts.astype(float)
    # One long conversation swells a period's count, but is no reason to expect more of others.
    active = np.bincount(cells.period, cells.observed[PARTNERS], len(grid))
    by_pairs = active * counts[active > 0].sum() / max(active.sum(), 1)
    least = np.minimum.reduce([counts, by_pairs, np.nan_to_num(usual)])
    return {_FEWER: least, _MORE: np.fmax(counts, usual)}


def _surprises(cells: Cells, measure: int, side: int, totals: Floats) -> tuple[Counts, Floats]:
    """The most surprising of the cells on one side of their expectation."""
    observed, expected = cells.observed[measure], cells.share[measure] * totals[cells.period]
    inflation = 1 + 1 / cells.age  # an expectation has an error of its own
    rows = np.flatnonzero(side * (observed - expected) > 1)
    scatter, evidence = _scatter(
        cells, rows, (observed - expected) / np.sqrt(inflation), observed, expected
    )
    if side == _FEWER:  # an expectation that rests on one burst is no promise of more
        scatter = np.maximum(scatter, cells.lumps[rows])
    observed, expected, scatter = observed[rows], expected[rows], scatter * inflation[rows]
    best = largest((np.sqrt(observed) - np.sqrt(expected)) ** 2 / scatter, _WORKED_OUT)
    return rows[best], surprise(observed[best], expected[best], scatter[best], evidence[best])


def _scatter(
    cells: Cells, rows: Counts, errors: Floats, observed: Ids, expected: Floats
) -> tuple[Floats, Floats]:
    """For some of the cells: variance over mean, and its degrees of freedom.

    It is the node's own, drawn towards that of all nodes. A cell's period and the two beside it
    are left out, or a burst would hide behind its other half or its partner's. Shortfalls count
    for no more than excesses, as a burst leaves many in its wake.
    """
    node, period = cells.node[rows], cells.period[rows]
    beside = [np.clip(rows + step, 0, len(errors) - 1) for step in (-1, 1)]
    touch = [(cells.node[at] == node) & (np.abs(cells.period[at] - period) == 1) for at in beside]

    size = (np.log1p(expected) / np.log(_ALIKE)).astype(np.int32)
    n_sizes, width = size.max(initial=0) + 1, cells.period.max(initial=0) + 2
    slot = size * width + cells.period

    def of_node(values: np.ndarray) -> Floats:
        near = values[rows] + values[beside[0]] * touch[0] + values[beside[1]] * touch[1]
        return np.maximum(np.bincount(cells.node, values)[node] - near, 1e-9)

    def of_all(values: np.ndarray) -> Floats:
        sums = np.bincount(slot, values, n_sizes * width).reshape(n_sizes, width)
        near = sums + np.roll(sums, 1, axis=1) + np.roll(sums, -1, axis=1)
        return np.maximum(sums.sum(axis=1, keepdims=True) - near, 1e-9).ravel()

    over, under = np.maximum(errors, 0) ** 2, np.minimum(errors, 0) ** 2

    def ratio(total: Callable[[np.ndarray], Floats]) -> Floats:
        excess = total(over)
        return (excess + np.minimum(total(under), excess)) / total(observed)

    others = of_node(np.heaviside(errors, 0))
    scatter = (others * ratio(of_node) + _PRIOR_CELLS * ratio(of_all)[slot[rows]]) / (
        others + _PRIOR_CELLS
    )
    evidence = 1 + 3 * of_all(over) ** 2 / of_all(over**2)  # Satterthwaite's
    return np.maximum(scatter, 1.0), evidence[slot[rows]]
