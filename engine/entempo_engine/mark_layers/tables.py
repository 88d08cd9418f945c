"""Observed beside expected totals of the training events: by node, by layer and by block."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers.constraints import Constraints
from entempo_engine.mark_layers.expected import Expected
from entempo_engine.mark_layers.marks import MarkFit
from entempo_engine.mark_layers.parts import BlockParts
from entempo_engine.mark_layers.weights import Listed
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, table

PLOTTED_NODES = 1_000
PLOTTED_CELLS = 5_000


@dataclass(frozen=True)
class MarkTables:
    """`expected_pairs` is keyed by (layer, conditional)."""

    tables: dict[str, pa.Table]
    expected_pairs: dict[tuple[str, bool], float]
    observed_pairs: int
    notices: tuple[Notice, ...]


def mark_tables(
    events: Events,
    blocks: Blocks,
    fits: Mapping[str, MarkFit],
    featured: str,
    per_sender: bool,
    progress: Progress = SILENT,
) -> MarkTables:
    """`nodes` shows the featured layer in the featured form, the others each layer's joint form."""
    plotted = _plotted_nodes(events)
    all_cells = _observed_cells(events, blocks)
    cells = all_cells.select(np.sort(np.argsort(-all_cells.weight, kind="stable")[:PLOTTED_CELLS]))
    observed = _observed_degrees(events)
    parts = BlockParts.of(blocks.of_node, cells, events.possible)

    tables, degrees, block_totals, expected_pairs = {}, [], [], {}
    for name, fit in fits.items():
        for conditional in (False, True) if events.directed else (False,):
            progress.check()
            expected = Expected.of(fit.marks.conditional() if conditional else fit.marks, events)
            expected_pairs[name, conditional] = expected.pairs
            if (name, conditional) == (featured, per_sender):
                tables["nodes"] = _nodes(events, blocks, observed, expected)
            if not conditional:
                degrees += _degrees(name, events, plotted, observed, expected)
                block_totals.append(_block_totals(name, blocks, cells, parts, expected))
    tables |= {"degrees": pa.concat_tables(degrees), "block_totals": pa.concat_tables(block_totals)}
    notices = _notices(events.n_nodes, len(all_cells.weight))
    return MarkTables(tables, expected_pairs, len(events.pairs), notices)


def _observed_cells(events: Events, blocks: Blocks) -> Listed:
    cells = Constraints.of_blocks(events, blocks).cells
    return cells if events.directed else cells.select(np.flatnonzero(cells.source <= cells.target))


def _observed_degrees(events: Events) -> dict[str, Counts]:
    out_degree = np.bincount(events.pairs.source, minlength=events.n_nodes)
    in_degree = np.bincount(events.pairs.target, minlength=events.n_nodes)
    if events.directed:
        return {"out_degree": out_degree, "in_degree": in_degree}
    return {"degree": out_degree + in_degree}


def _expected_degrees(expected: Expected) -> dict[str, Floats]:
    if expected.directed:
        return {"out_degree": expected.out_degree, "in_degree": expected.in_degree}
    return {"degree": expected.out_degree}


def _nodes(
    events: Events, blocks: Blocks, degrees: dict[str, Counts], expected: Expected
) -> pa.Table:
    means = expected.means
    if events.directed:
        measures = {
            "out_strength": (events.out_strength, means.row_sums),
            "in_strength": (events.in_strength, means.column_sums),
        }
    else:
        measures = {"strength": (events.strength, means.row_sums)}
    measures |= {name: (degrees[name], mean) for name, mean in _expected_degrees(expected).items()}
    columns: dict[str, np.ndarray] = {"node": events.labels, "block": blocks.names[blocks.of_node]}
    for name, (observed, mean) in measures.items():
        columns |= {name: observed, f"expected_{name}": mean}
    return table(**columns)


def _degrees(
    layer: str, events: Events, nodes: Counts, observed: dict[str, Counts], expected: Expected
) -> list[pa.Table]:
    return [
        table(
            layer=[layer] * len(nodes),
            measure=[measure] * len(nodes),
            node=events.labels[nodes],
            observed=observed[measure][nodes],
            expected=mean[nodes],
        )
        for measure, mean in _expected_degrees(expected).items()
    ]


def _block_totals(
    layer: str, blocks: Blocks, cells: Listed, parts: BlockParts, expected: Expected
) -> pa.Table:
    totals = parts.whole_totals(expected.means.group_totals(parts.of_node, parts.cells))
    # An undirected pair within one block is in its cell both ways.
    repeats = 1 + ((cells.source == cells.target) & (not expected.directed))
    return table(
        layer=[layer] * len(totals),
        source_block=blocks.names[cells.source],
        target_block=blocks.names[cells.target],
        observed=cells.weight.astype(np.int64) // repeats,
        expected=totals / repeats,
    )


def _plotted_nodes(events: Events) -> Counts:
    """All nodes, or the most active and an even spread of the rest."""
    ranked = np.argsort(-events.strength, kind="stable")
    if len(ranked) <= PLOTTED_NODES:
        return ranked
    half = PLOTTED_NODES // 2
    return ranked[np.r_[:half, np.linspace(half, len(ranked) - 1, half).round().astype(np.int64)]]


def _notices(n_nodes: int, n_cells: int) -> tuple[Notice, ...]:
    notices = []
    if n_nodes > PLOTTED_NODES:
        message = (
            f"The degree plot shows {PLOTTED_NODES:,} of {n_nodes:,} nodes: the "
            f"{PLOTTED_NODES // 2:,} most active and an even spread of the rest. "
            "The nodes table has them all."
        )
        notices.append(Notice("degrees_thinned", message, "degrees", minor=True))
    if n_cells > PLOTTED_CELLS:
        message = f"Only the {PLOTTED_CELLS:,} busiest of {n_cells:,} pairs of blocks are listed."
        notices.append(Notice("block_totals_cut", message, "block_totals", minor=True))
    return tuple(notices)
