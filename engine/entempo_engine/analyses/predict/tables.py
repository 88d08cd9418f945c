"""A forecast as tables, beside what happened if the data reaches that far."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entempo_engine.analyses.predict.question import Forecast, Outlook
from entempo_engine.events import Events
from entempo_engine.numerics.arrays import Counts, Flags
from entempo_engine.numerics.grouping import pair_keys
from entempo_engine.reporting.report import table


@dataclass(frozen=True, eq=False)
class ForecastTables:
    events: Events
    question: Outlook
    forecast: Forecast

    @property
    def observed_events(self) -> int | None:
        return int(self._asked_about.sum()) if self._watched else None

    def pairs(self) -> pa.Table:
        events, likely = self.events, self.forecast.pairs
        order = np.argsort(-likely.expected, kind="stable")
        source, target = likely.source[order], likely.target[order]
        listed = np.zeros(events.n_nodes, bool)
        listed[source] = True

        def counts(part: slice) -> Counts:
            kept = listed[events.source[part]]
            seen = np.sort(pair_keys(events.source[part][kept], events.target[part][kept]))
            keys = pair_keys(source, target)
            return np.searchsorted(seen, keys, "right") - np.searchsorted(seen, keys)

        return table(
            source=events.labels[source],
            target=events.labels[target],
            expected_events=likely.expected[order],
            probability=likely.probability[order],
            past_events=counts(slice(self._ahead.start)),
            observed_events=self._if_watched(counts(self._ahead)),
        )

    def timeline(self) -> pa.Table:
        edges, clock = self.question.edges, self.events.clock
        time = self.events.time[self._ahead][self._asked_about]
        until = np.searchsorted(time, edges + self.events.slack, "right")
        return table(
            start=clock.column(edges[:-1]),
            end=clock.column(edges[1:]),
            expected=self.forecast.course,
            observed=self._if_watched(np.diff(until)),
        )

    def nodes(self) -> pa.Table:
        """An event counts for both of its nodes."""
        events, expected, ahead = self.events, self.forecast.nodes, self._ahead
        wanted = np.flatnonzero(self.question.wanted)
        order = wanted[np.argsort(-expected[wanted], kind="stable")]
        ends = np.append(events.source[ahead], events.target[ahead])
        return table(
            node=events.labels[order],
            expected_events=expected[order],
            past_events=self.question.past.strength[order],
            observed_events=self._if_watched(np.bincount(ends, minlength=events.n_nodes)[order]),
        )

    @property
    def _ahead(self) -> slice:
        stop = self.events.count_until(self.question.end + self.events.slack)
        return slice(len(self.question.past), stop)

    @property
    def _asked_about(self) -> Flags:
        ahead = self._ahead
        return self.question.involves(self.events.source[ahead], self.events.target[ahead])

    @property
    def _watched(self) -> bool:
        return self.question.end <= self.events.span + self.events.slack

    def _if_watched(self, counts: Counts) -> pa.Array:
        return pa.array(counts) if self._watched else pa.nulls(len(counts), pa.int64())
