"""Events counted by time bin, and by the node or block that sends or receives them."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from entempo_engine.analyses.replay.cast import Ranking
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import TimeBins
from entempo_engine.numerics.arrays import Counts
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import table


def raster_table(
    series: Mapping[str, Sample],
    rankings: Mapping[str, Ranking],
    time_bins: TimeBins,
    progress: Progress,
) -> pa.Table:
    """The cells that hold an event. Undirected events count at both ends, as direction `any`."""
    parts, edges, n_bins = [], time_bins.edges, len(time_bins)
    for name, sample in series.items():
        bins = time_bins.of(sample.time)
        for by, ranking in rankings.items():
            progress.check()
            sent, received = (
                _count(ranking.of_node[ends], bins, len(ranking), n_bins)
                for ends in (sample.source, sample.target)
            )
            grids = {"out": sent, "in": received} if sample.directed else {"any": sent + received}
            for direction, grid in grids.items():
                rank, column = np.nonzero(grid)
                keys = {"series": name, "by": by, "direction": direction}
                cells = table(
                    **{key: pa.repeat(value, len(rank)) for key, value in keys.items()},
                    rank=rank + 1,
                    label=ranking.names[rank],
                    bin=column + 1,
                    start=sample.clock.column(edges).take(column),
                    end=sample.clock.column(edges).take(column + 1),
                    events=grid[rank, column],
                )
                parts.append(cells)
    return pa.concat_tables(parts)


def _count(rank: Counts, bins: Counts, n_ranks: int, n_bins: int) -> Counts:
    """Row 0 takes the events of nodes that are not shown, and is dropped."""
    cells = np.bincount((rank + 1) * n_bins + bins, minlength=(n_ranks + 1) * n_bins)
    return cells.reshape(-1, n_bins)[1:]
