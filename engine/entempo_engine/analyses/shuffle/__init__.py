"""Surrogates that rearrange the data's own events, and so need no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from entempo_engine.events import Events
from entempo_engine.events.direction import direction_notices
from entempo_engine.events.lengths import Length
from entempo_engine.events.sample import Sample
from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Window
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report
from entempo_engine.reporting.status import shows_progress
from entempo_engine.surrogates.draws import Draws, draw_replicates
from entempo_engine.surrogates.realism import Realism
from entempo_engine.surrogates.shuffles.methods import DEFAULT_METHOD, Shuffle, check_gap


@shows_progress
def shuffle(
    events: Events,
    method: str = DEFAULT_METHOD,
    *,
    subset: Subset | Mapping[str, Any] | None = None,
    window: Length | None = None,
    delta: Length | None = None,
    reach_duration: Length | None = None,
    replicates: int = 1,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Report:
    """Rearrange the events at random, keeping what the method says, and measure what else is kept.

    The methods are time_shuffle, local_time_shuffle (within each `window`), sender_shuffle,
    burst_shuffle (of runs with gaps of at most `delta`), timeline_shift and pair_shuffle.

    >>> import entempo_engine as en
    >>> copies = en.shuffle(en.example_events(days=7), "sender_shuffle", replicates=20)
    >>> realism = copies.to_pandas("realism").set_index("statistic")["reproduced"]
    >>> bool(realism["sender_burstiness"])
    True
    """
    copies = Copies.of(events, Subset.of(subset), method, window, delta, reach_duration)
    return copies.report(copies.draw(seed, range(replicates), replicates, threads, progress))


@dataclass(frozen=True, eq=False)
class Copies:
    """Shuffled copies of a subset. Any division of the replicates gives the same report."""

    shuffle: Shuffle
    realism: Realism
    notices: tuple[Notice, ...]

    @classmethod
    def of(
        cls,
        dataset: Events,
        subset: Subset,
        method: str,
        window: Length | None,
        delta: Length | None,
        reach_duration: Length | None,
    ) -> "Copies":
        check_gap(method, delta)
        events, noticed = subset.select(dataset)
        end = Window.of(events, fraction=1).end
        chosen = Shuffle.of(events, end, method, window, delta)
        notices = (*noticed, *direction_notices(events), *chosen.notices())
        return cls(chosen, Realism.of(events, 0.0, end, reach_duration), notices)

    def draw(
        self, seed: int, replicates: range, total: int, threads: int, progress: Progress
    ) -> Draws:
        surrogate = self.shuffle.surrogate()
        return draw_replicates(surrogate, seed, replicates, total, threads, progress, self.realism)

    def report(self, draws: Draws) -> Report:
        events = self.shuffle.events
        summary = {
            "method": self.shuffle.method,
            **self.shuffle.summary(),
            "replicates": len(draws.sizes),
            "events": len(draws.time),
            "observed_events": len(events),
            "start": events.clock.instant(0.0),
            "end": events.clock.instant(events.span),
            **self.realism.summary(),
            **events.design(events.span),
            "clock": events.clock.describe(),
        }
        tables = draws.tables(Sample.of(events)) | {"realism": self.realism.table(draws.measured)}
        return Report(summary, tables, self.notices, kind="shuffle")
