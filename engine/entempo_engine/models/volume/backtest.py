"""Rolling-origin forecasts, beside the observed counts and the last-period forecast."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.events.clock import Clock
from entempo_engine.models.volume.origins import Origins
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.reporting.report import Notice, table

DEFAULT_LEVEL = 0.8

_FEW_TRIALS = 4


@dataclass(frozen=True, eq=False)
class Backtest:
    """Trials that follow one another until the real forecast starts.

    `last_period` is the count of as much observed time before each. A model that exploded has NaN.
    """

    start: Floats
    end: Floats
    observed: Counts
    expected: Floats
    lower: Floats
    upper: Floats
    last_period: Counts

    @classmethod
    def of(
        cls, origins: Origins, time: Floats, forecasts: Mapping[int, tuple[float, float, float]]
    ) -> "Backtest":
        """From the expected, lower and upper count of these times at some of the origins."""
        tried = np.array(list(forecasts), int)
        expected, lower, upper = np.array(list(forecasts.values()), float).reshape(-1, 3).T
        known = origins.starts, origins.ends, origins.counts(time), origins.last_periods(time)
        start, end, observed, last_period = (column[tried] for column in known)
        return cls(start, end, observed, expected, lower, upper, last_period)

    def table(self, clock: Clock) -> pa.Table:
        return table(
            start=clock.column(self.start),
            end=clock.column(self.end),
            observed=self.observed,
            expected=self.expected,
            lower=pa.array(self.lower, from_pandas=True).cast(pa.int64()),
            upper=pa.array(self.upper, from_pandas=True).cast(pa.int64()),
            last_period=self.last_period,
        )

    def summary(self) -> dict[str, Any]:
        """Errors are mean absolute differences of log(1 + count)."""
        actual, made = np.log1p(self.observed), ~np.isnan(self.expected)
        scores = {
            "backtest_error": np.abs(np.log1p(self.expected) - actual),
            "last_period_error": np.abs(np.log1p(self.last_period) - actual),
            "backtest_coverage": (self.lower <= self.observed) & (self.observed <= self.upper),
        }
        return {name: float(of[made].mean()) if made.any() else None for name, of in scores.items()}

    def notices(self) -> list[Notice]:
        if (trials := len(self.start)) >= _FEW_TRIALS:
            return []
        tried = f"only {trials} earlier stretch{'es' * (trials > 1)}" if trials else "no other"
        message = (
            f"This forecast could be tried on {tried} of its length, so little is known of its "
            "errors. A shorter horizon can be tried more often."
        )
        return [Notice("short_backtest", message, "backtest")]
