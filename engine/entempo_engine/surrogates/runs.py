"""Any statistic of any surrogate, over replicates that add up the same in any grouping."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.sample import Sample
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.progress import Progress
from entempo_engine.surrogates import Surrogate
from entempo_engine.surrogates.ensemble import run_replicates


class Totals(NamedTuple):
    """`kept[name]` has a row for each replicate. `sums[name]` adds up whole numbers over them."""

    kept: dict[str, Floats]
    sums: dict[str, Counts]

    def failed(self, run: str) -> bool:
        return f"{run}.failures" in self.sums


Statistic = Callable[[Sample, Progress], Totals]


@dataclass(frozen=True, eq=False)
class Run:
    """Its results are named `run.result`. Only the replicates below `first` are drawn, if given.

    A draw that fails with the code `tolerated` voids this run, and leaves the others standing.
    """

    name: str
    surrogate: Surrogate
    statistic: Statistic
    first: int | None = None
    tolerated: str | None = None


def measure_runs(
    runs: Sequence[Run], seed: int, replicates: range, total: int, threads: int, progress: Progress
) -> Totals:
    """Replicate r of every run draws from child r of the seed."""
    failed: set[str] = set()

    def measure(run: Run, replicate: int, progress: Progress) -> Totals:
        try:
            sample = run.surrogate.draw(seed, replicate, progress)
        except InputError as error:
            if error.code != run.tolerated:
                raise
            failed.add(run.name)
            return Totals({}, {f"{run.name}.failures": np.ones(1, np.int64)})
        kept, sums = run.statistic(sample, progress)
        return Totals(
            {f"{run.name}.{name}": np.array([values], float) for name, values in kept.items()},
            {f"{run.name}.{name}": values for name, values in sums.items()},
        )

    def work(replicate: int, progress: Progress) -> Totals:
        due = (run for run in runs if replicate < (run.first or total) and run.name not in failed)
        return add_up(measure(run, replicate, progress) for run in due)

    return add_up(run_replicates(work, replicates, total, threads, progress))


def add_up(parts: Iterable[tuple[dict[str, Floats], dict[str, Counts]]]) -> Totals:
    """From consecutive replicates, in their order."""
    rows, sums = dict[str, list[Floats]](), dict[str, Counts]()
    for kept, summed in parts:
        for name, values in kept.items():
            rows.setdefault(name, []).append(values)
        for name, counts in summed.items():
            sums[name] = np.add(sums.get(name, 0), counts, dtype=np.int64)
    return Totals({name: np.concatenate(each) for name, each in rows.items()}, sums)
