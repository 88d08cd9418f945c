"""How strongly the earlier events pull on each event, by motif and decay or in total."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from entempo_engine.events import Events
from entempo_engine.events.motif_names import motif_names
from entempo_engine.model.third_nodes import ThirdNodes
from entempo_engine.model.walk import Output, Singles, State, Ties, Visits, walk
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.grouping import group_by
from entempo_engine.progress import Progress

_FIXED = (0.0, 0.0)
_PIECE = 2**19  # visits between two checks for cancellation


@dataclass(frozen=True, eq=False)
class Sweep:
    """Walks one list of events, with any rule for third nodes."""

    events: Events
    beta: Floats
    progress: Progress

    def excitation(self, rho: Floats, third: ThirdNodes) -> Floats:
        """The intensity that follow-ups give each event's own pair."""
        excitation = np.zeros(len(self.events))
        nothing = np.empty((0, 0), np.float32)
        rows = np.full(len(self.events), -1, np.int32)
        self._run(third, _FIXED, Output(rho * self.beta, excitation, rows, nothing))
        return excitation

    def pulls(self, chosen: Ids, third: ThirdNodes) -> Singles:
        """A row for each chosen event, with motif m and decay s in column m * decays + s."""
        pulls = self.blank(len(chosen))
        self.add_pulls(pulls, chosen, third)
        return pulls

    def blank(self, rows: int, spare_columns: int = 0) -> Singles:
        return np.zeros((rows, self._no_height.size + spare_columns), np.float32)

    def add_pulls(
        self, pulls: Singles, chosen: Ids, third: ThirdNodes, growth: tuple[float, float] = _FIXED
    ) -> None:
        """With `growth`, each event adds so much partner weight for strictly later parents."""
        rows = np.full(len(self.events), -1, np.int32)
        rows[chosen] = np.arange(len(chosen))
        self._run(third, growth, Output(self._no_height, np.empty(0), rows, pulls))

    @property
    def _no_height(self) -> Floats:
        return np.zeros((len(motif_names(self.events.directed)), len(self.beta)))

    @cached_property
    def _visits(self) -> Visits:
        events = self.events
        ends = np.column_stack([events.source, events.target]).ravel()
        code, starts = group_by(ends, events.n_nodes)
        return Visits(
            starts, code, events.time[code >> 1], ends[code ^ 1], 1 + int(events.directed)
        )

    def _run(self, third: ThirdNodes, growth: tuple[float, float], output: Output) -> None:
        visits, n_nodes = self._visits, self.events.n_nodes
        cuts = np.searchsorted(visits.starts, np.arange(0, len(visits.code), _PIECE))
        bounds = np.union1d(cuts, [n_nodes])
        state = State.blank(self.beta, n_nodes, min(np.diff(visits.starts).max(), n_nodes))
        for first, last in pairwise(bounds.tolist()):
            self.progress.check()
            starts = visits.starts[first : last + 1]
            kept = np.repeat(np.arange(first, last, dtype=np.int32), np.diff(starts))
            other = visits.other[starts[0] : starts[-1]]
            partner, companions = np.zeros((2, len(other))), np.zeros(len(other))
            if len(third.partners.weight):
                partner = np.array([third.partner_weight(part, kept, other) for part in (0, 1)])
            if len(third.companions.weight):
                companions = third.other_companions(kept, other)
            ties = Ties(partner, companions, *growth)
            walk(visits, first, last, third.weights, ties, state, output)
