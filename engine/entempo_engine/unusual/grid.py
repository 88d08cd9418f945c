"""The periods that are judged, on the calendar where times are dates."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.activity import HOURS, WEEKDAYS
from entempo_engine.events.calendar import calendar_edges
from entempo_engine.events.clock import UNITS_PER_SECOND, Clock
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.volume.series import Series

MOST_PERIODS = 20_000
LEAST_PAST = 3  # periods

_DEFAULT_PERIODS = 14, 730
_ROUND_PERIODS = 50
_CALENDAR_SLIP = 0.03  # months and their like are not all of one length


@dataclass(frozen=True, eq=False)
class Grid:
    """Period b is [starts[b], ends[b]), and holds the events from first[b] until first[b + 1].

    Periods in which nothing could have been seen are left out. `before` and `last` are the same
    bounds as the volume rule takes them, open at the start and closed at the end.
    """

    period: float
    starts: Floats
    ends: Floats
    before: Floats
    last: Floats
    first: Counts

    @classmethod
    def of(cls, series: Series, period: float | None) -> "Grid":
        events = series.events
        period = _default_period(series) if period is None else period
        check_period(period, events.span)
        edges = _edges(series, period)
        closed = series.on_grid(
            np.minimum(edges - max(series.tick / 2, 4 * events.slack), events.span)
        )
        first = series.until(closed)
        seen = np.diff(events.periods.observed(closed)) > 0
        kept = np.flatnonzero(seen | (np.diff(first) > 0))
        if len(kept) <= LEAST_PAST:
            raise InputError(
                "too_few_periods",
                f"The events fill only {len(kept)} of these periods, and a period is judged by at "
                f"least {LEAST_PAST} before it. Choose a shorter `period`.",
            )
        bounds = edges[kept], edges[kept + 1], closed[kept], closed[kept + 1]
        return cls(period, *bounds, np.append(first[kept], len(events)))

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def counts(self) -> Counts:
        return np.diff(self.first)


def check_period(period: float, span: float) -> None:
    if not (0 < period < np.inf and span / period <= MOST_PERIODS):
        raise InputError(
            "bad_period",
            f"A period of {period:g} does not cut the {span:g} that the events span into at most "
            f"{MOST_PERIODS:,} parts. Lengthen it, or shorten the span with a subset.",
            limit=MOST_PERIODS,
        )


def usual_periods(span: float, clock: Clock) -> float:
    """About how many periods the default makes, before the events are known."""
    period = _of_calendar(span, 86_400.0 * UNITS_PER_SECOND[clock.unix_unit or "seconds"], 0.0)
    return span / period if period and clock.unix_unit else 1.5 * _ROUND_PERIODS


def _of_calendar(span: float, day: float, tick: float) -> float | None:
    fewest, most = _DEFAULT_PERIODS
    lengths = day, WEEKDAYS * day, day / HOURS
    return next((p for p in lengths if p >= tick and fewest * p <= span <= most * p), None)


def _default_period(series: Series) -> float:
    """A day, a week or an hour if that gives enough periods, and otherwise a round length."""
    span, tick = series.events.span, series.tick
    if not span:
        raise InputError("no_time_span", "All events happen at one instant. Check the time column.")
    if series.day and (period := _of_calendar(span, series.day, tick)):
        return period
    edges = calendar_edges(series.events.clock, span, 4 * _ROUND_PERIODS)
    if edges is not None:
        return max(float(np.median(np.diff(edges))), tick)
    longest = span / _ROUND_PERIODS
    lengths = 10 ** np.floor(np.log10(longest)) * np.array([1, 2, 5])
    period = float(lengths[lengths <= longest].max(initial=lengths[0]))
    return tick * max(round(period / tick), 1) if period < _ROUND_PERIODS * tick else period


def _edges(series: Series, period: float) -> Floats:
    """From at or before the first event until after the last."""
    clock, span = series.events.clock, series.events.span
    edges = calendar_edges(clock, span, int(np.ceil((1 + _CALENDAR_SLIP) * span / period)))
    if edges is not None and _are_calendar_steps(edges, period, series.day or 0.0):
        return edges
    lead = float(Decimal(clock.origin) % Decimal(repr(period))) % period
    return np.arange(int((span + lead) / period + 1e-9) + 2) * period - lead


def _are_calendar_steps(edges: Floats, period: float, day: float) -> bool:
    step = float(np.median(np.diff(edges)))
    return abs(step - period) <= (_CALENDAR_SLIP if period > 28 * day else 1e-9) * period
