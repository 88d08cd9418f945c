"""The number of events at which a replicate counts as explosive."""

from dataclasses import dataclass

from entempo_engine.errors import InputError

EXPLOSIVE = "explosive_model"
MOST_EVENTS = 2**30  # positions are 32-bit

_LEAST = 10_000
_FACTOR = 50


@dataclass(frozen=True)
class Limit:
    expected: float

    @property
    def most(self) -> int:
        return int(min(max(_LEAST, _FACTOR * self.expected), MOST_EVENTS))

    def check(self, count: int) -> None:
        if count > self.most:
            raise InputError(
                EXPLOSIVE,
                f"The model explodes: a replicate passed {self.most:,} events where about "
                f"{self.expected:,.0f} were expected. Choose a model whose `branching` is "
                "well below 1, or leave out any stray far-off time with a subset.",
            )
