"""The events of many replicates, as arrays that add up and as one table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from entempo_engine.events.sample import Sample
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import table
from entempo_engine.surrogates import Surrogate
from entempo_engine.surrogates.ensemble import run_replicates
from entempo_engine.surrogates.realism import Realism


class Draws(NamedTuple):
    """The events of consecutive replicates, end to end, and how many each replicate has.

    `measured[replicate]` holds its statistics, for `Realism.table`.
    """

    sizes: Counts
    time: Floats
    source: Ids
    target: Ids
    measured: Floats

    def tables(self, like: Sample) -> dict[str, pa.Table]:
        """`events` and `replicates`, with the node labels and the clock of that sample."""
        numbers = np.arange(len(self.sizes))
        rows = replace(like, time=self.time, source=self.source, target=self.target).to_table()
        events = rows.add_column(0, "replicate", pa.array(np.repeat(numbers, self.sizes)))
        return {"events": events, "replicates": table(replicate=numbers, events=self.sizes)}


def join(parts: Iterable[tuple[Counts, Floats, Ids, Ids, Floats]]) -> Draws:
    return Draws(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def draw_replicates(
    surrogate: Surrogate,
    seed: int,
    replicates: range,
    total: int,
    threads: int,
    progress: Progress = SILENT,
    realism: Realism | None = None,
) -> Draws:
    def draw(replicate: int, progress: Progress) -> Draws:
        sample = surrogate.draw(seed, replicate, progress)
        measured = np.array([realism.measure(sample, progress) if realism else []])
        return Draws(np.array([len(sample)]), sample.time, sample.source, sample.target, measured)

    return join(run_replicates(draw, replicates, total, threads, progress))
