"""How long work reports its step, and how it is stopped."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Progress:
    """A share of a job's progress bar. Its callbacks stop the work by raising.

    Both may be called often and from any thread, so they must be cheap.
    """

    on_step: Callable[[str, float], None] = lambda step, fraction: None
    check: Callable[[], None] = lambda: None
    start: float = 0.0
    end: float = 1.0

    def __repr__(self) -> str:
        return "<Progress>"

    def step(self, name: str, fraction: float = 0.0) -> None:
        self.check()
        self.on_step(name, self._overall(fraction))

    def part(self, start: float, end: float) -> "Progress":
        return replace(self, start=self._overall(start), end=self._overall(end))

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)


SILENT = Progress()
