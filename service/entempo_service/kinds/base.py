"""What a job kind is: its parameters, its cost, and how it turns inputs into tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from entempo_engine.events import Events
from entempo_engine.events.clock import Clock
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Report


def _fail_fast(schema: Any) -> None:
    """Stop at a list's first mistake: an error for each item takes a thousand times its size."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "dict"):
            schema["fail_fast"] = True
        schema = [part for name, part in schema.items() if name not in ("default", "metadata")]
    for part in schema if isinstance(schema, list | tuple) else ():
        _fail_fast(part)


class Params(BaseModel):
    """A kind's parameters. A field named `fit` is the id of a fit job that the user may read."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        _fail_fast(schema := handler(source))
        return schema


P = TypeVar("P", bound=Params)

# What even the smallest job takes.
LEAST_SECONDS = 0.03
LEAST_BYTES = 2e7


@dataclass(frozen=True)
class Facts:
    """What is known at submission without loading events."""

    events: int
    nodes: int
    pairs: int
    directed: bool
    bipartite: bool = False
    span: float = 0.0
    clock: Clock = field(default_factory=Clock)
    attributes: tuple[str, ...] = ()
    fit_summary: Mapping[str, Any] | None = None
    pair_attributes: tuple[str, ...] = ()
    silences: bool = False  # whether much of the span will count as a pause


@dataclass(frozen=True)
class Cost:
    """Expected CPU seconds, peak bytes above an idle worker, and rows of the largest table."""

    seconds: float
    memory: float
    rows: float = 0


@dataclass(frozen=True)
class Inputs:
    """What a worker hands to a job. Loaders read storage, so call each once.

    In a rerun, `load_earlier_blocks` gives each node's block in the run before. `attribute_names`
    gives those of nodes, and those of pairs.
    """

    load_events: Callable[[], Events]
    load_attribute: Callable[[str], Mapping[str, str]]
    load_fit: Callable[[], Any]
    progress: Progress
    threads: int
    load_earlier_blocks: Callable[[], Mapping[str, str]] = dict
    attribute_names: Callable[[], tuple[Sequence[str], Sequence[str]]] = lambda: ((), ())
    load_pair_attribute: Callable[[str], Mapping[tuple[str, str], str]] = lambda name: {}


@dataclass(frozen=True)
class Outcome:
    """`params` have every choice resolved. `saved` is what later jobs get from `load_fit`."""

    report: Report
    params: Params
    saved: Any = None


class Kind(ABC, Generic[P]):
    """The subclass's docstring describes it in the catalogue."""

    name: ClassVar[str]
    params: type[P]

    def prepare(self, params: P, facts: Facts) -> P:
        """At submission: fix what each attempt must share, such as a seed, or raise InputError."""
        return params

    @abstractmethod
    def cost(self, params: P, facts: Facts) -> Cost: ...

    @abstractmethod
    def run(self, params: P, inputs: Inputs) -> Outcome: ...


class EnsembleKind(Kind[P]):
    """A kind with `replicates`, which workers can share. Any division gives the same tables."""

    @abstractmethod
    def run_share(self, params: P, inputs: Inputs, replicates: range) -> Any:
        """Compute consecutive replicates, as something that `saving.to_bytes` takes."""

    @abstractmethod
    def combine(self, params: P, inputs: Inputs, shares: Iterator[Any]) -> Outcome:
        """Finish from all shares, in the order of their replicates."""
