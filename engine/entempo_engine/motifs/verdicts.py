"""How an observed rate is judged against the rates of replicates."""

import math
from typing import NamedTuple

import numpy as np

from entempo_engine.numerics.arrays import Floats

_Z_LIMIT = 2.0
_INTERVAL = (0.025, 0.975)


class Spread(NamedTuple):
    """The mean and s.d. of some replicates' rates. Each is NaN when there are too few."""

    mean: float
    sd: float

    @classmethod
    def of(cls, rates: Floats) -> "Spread":
        rates = rates[~np.isnan(rates)]
        if len(rates) < 2:
            return cls(float(rates[0]) if len(rates) else math.nan, math.nan)
        if rates.min() == rates.max():  # summing would leave a rounding error, and a huge z
            return cls(float(rates[0]), 0.0)
        return cls(float(rates.mean()), float(rates.std(ddof=1)))

    def z(self, observed: float) -> float:
        return (observed - self.mean) / self.sd if self.sd > 0 else math.nan

    def is_exceeded_by(self, observed: float) -> bool | None:
        if math.isnan(self.sd):
            return None
        return bool(self.z(observed) > _Z_LIMIT if self.sd else observed > self.mean)

    def covers(self, observed: float) -> bool | None:
        if math.isnan(self.sd):
            return None
        return bool(abs(self.z(observed)) <= _Z_LIMIT if self.sd else observed == self.mean)


def interval(observed: float, rates: Floats) -> dict[str, float | bool | None]:
    """A 95% forecast interval and whether the observed rate is in it, as far as each is known."""
    seen = None if math.isnan(observed) else observed
    if not len(rates):
        return {"observed": seen}
    # At rank p (n + 1) a further draw falls inside 95 times in 100. NumPy's default gives 93.
    lower, upper = np.quantile(rates, _INTERVAL, method="weibull")
    passed = None if seen is None else bool(lower <= seen <= upper)
    mean = Spread.of(rates).mean
    return {"observed": seen, "mean": mean, "lower": lower, "upper": upper, "passed": passed}
