"""The background: a time layer's rate times marks, for the events that follow no other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.excitations.motif_excitation import design
from entempo_engine.excitations.motif_excitation.design import Term
from entempo_engine.mark_layers import MarkLayer, Marks
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress
from entempo_engine.time_layers.rate import Cycle, TimeRate


@dataclass(frozen=True, eq=False)
class Background:
    """`rate` and `marks` are the layers as fitted to all training events, without excitation."""

    rate: TimeRate
    marks: Marks
    mark_layer: MarkLayer
    beta: Floats

    def steady(self, cycle: Cycle | None = None) -> TimeRate:
        return replace(design.steady_part(self.rate), cycle=cycle)

    @cached_property
    def bursts(self) -> list[TimeRate]:
        """Candidates for self-excitation, each scaled to a largest eta of 1.

        The first is the layer's own, which is nothing if it has none. A global layer may also take
        any decay of the ladder, since the motifs take over the bursts that its own was fitted to.
        """
        rate = self.rate
        own = replace(rate.scaled(0.0), eta=rate.eta / (rate.branching or 1.0))
        if rate.per_sender or not rate.branching:
            return [own]
        return [own, *(replace(own, beta=np.array([decay])) for decay in self.beta)]

    def terms(self, training: Window, marks: Marks, cycle: Cycle | None, burst: int) -> list[Term]:
        """The columns STEADY and BURST, at every training event."""
        pairs = training.events.pairs
        p = marks.probability(pairs.source, pairs.target)[pairs.of_event]
        parts = self.steady(cycle), self.bursts[burst]
        return [design.term(part, training).times(p) for part in parts]

    def refitted_marks(self, events: Events, blocks: Blocks, progress: Progress) -> Marks:
        marks = self.mark_layer.fit(events, blocks, progress).marks
        return marks.conditional() if self.rate.per_sender else marks


def unprompted(events: Events, chance: Floats) -> Events:
    """A sample in which each pair has as many events, to within one, as its chances add up to.

    Marks fitted to all events also describe the follow-ups: replies, say, make senders look like
    receivers. Slow follow-ups would then be invented to make up for the misfit.
    """
    order, keep = events.pairs.order, np.empty(len(events), bool)
    keep[order] = np.diff(np.rint(np.cumsum(chance[order])), prepend=0.0) > 0
    time, source, target = events.time[keep], events.source[keep], events.target[keep]
    return replace(events, time=time, source=source, target=target)
