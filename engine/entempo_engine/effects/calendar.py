"""The hour and the day of an instant, in the dataset's time zone."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entempo_engine.events.clock import UNITS_PER_SECOND, Clock
from entempo_engine.numerics.arrays import Counts, Floats

HOUR, DAY = 3600, 86_400
_QUARTER = 900  # zones differ from UTC by whole quarters of an hour


@dataclass(frozen=True)
class Calendar:
    """Numbers the hours, or the days, from the start of a Monday."""

    clock: Clock
    seconds: int

    def number(self, time: Floats) -> Counts:
        unix = np.floor((float(self.clock.origin) + time) / self._per_second).astype(np.int64)
        if self.clock.zone:
            zoned = pa.array(unix, pa.timestamp("s", self.clock.tzinfo))
            unix = pc.local_timestamp(zoned).cast(pa.int64()).to_numpy()
        return (unix + 3 * DAY) // self.seconds  # 1970 began on a Thursday

    @property
    def step(self) -> int:
        """The number can change only at multiples of this, on the user's clock."""
        return (_QUARTER if self.clock.zone else self.seconds) * self._per_second

    def edges(self, start: float, end: float) -> Floats:
        first = self.clock.elapsed(int((float(self.clock.origin) + start) // self.step) * self.step)
        grid = first + self.step * np.arange((end - first) // self.step + 1)
        return grid[1:][np.diff(self.number(grid + self.step / 2)) != 0]

    @property
    def _per_second(self) -> int:
        return UNITS_PER_SECOND[str(self.clock.unix_unit)]
