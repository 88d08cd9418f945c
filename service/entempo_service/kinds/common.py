"""Parameters that several job kinds share."""

import secrets
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, Field, StrictFloat, StrictInt

from entempo_engine.errors import InputError
from entempo_engine.events.subset import Subset
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models import ModelSpec
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.time_layers import TIME_LAYERS
from entempo_service.kinds.base import Facts, Inputs, P, Params

_SEEDS = 2**53  # JSON readers keep integers exact below this

Seed = Annotated[StrictInt, Field(ge=0, lt=_SEEDS)]
Count = Annotated[StrictInt, Field(ge=1, lt=2**31)]
Instant = StrictInt | StrictFloat | Annotated[str, Field(max_length=64)]
Label = str | StrictInt
Blocks = Annotated[
    dict[str, Label] | str | None,
    Field(description="Node to block label, or the name of a node attribute. Default: Louvain."),
]
Resolution = Annotated[
    float, Field(gt=0, le=1000, description="Louvain resolution; higher gives more blocks.")
]


class _Spelled(str):
    """A length of time as text, until submission knows the data's unit."""


_LengthText = Annotated[str, Field(max_length=64, examples=["2h"]), AfterValidator(_Spelled)]
LENGTH_HELP = "A number in the data's time unit (seconds for dates), or text such as 90s, 2h or 7d."

if TYPE_CHECKING:
    Length = float
    Gap = float
    TimeName = str
    MarksName = str
    ExcitationName = str
else:
    Length = Annotated[float, Field(gt=0)] | _LengthText
    Gap = Annotated[float, Field(ge=0)] | _LengthText
    TimeName = Literal[*TIME_LAYERS]
    MarksName = Literal[*MARK_LAYERS]
    ExcitationName = Literal[*EXCITATIONS]


class SubsetParams(Params):
    """Filters, applied in this order."""

    start: Instant | None = Field(None, description="Keep events from this time on.")
    end: Instant | None = Field(None, description="Keep events up to and including this time.")
    periods: list[Annotated[list[Instant], Field(min_length=2, max_length=2)]] | None = Field(
        None,
        min_length=1,
        description="When anybody watched, as [[start, end], ...]. No other time counts.",
    )
    max_silence: Literal["auto", "none"] | Length | None = Field(
        "auto",
        description=f"A longer silence between events was not observed. {LENGTH_HELP} auto: the "
        "silences around stray dates, and any that fills much of the span. none: all time counts.",
        union_mode="left_to_right",
    )
    nodes: list[Label] | None = Field(None, description="Keep events among these nodes.")
    within: str | None = Field(
        None, description="A node attribute. Only pairs that share its value are possible."
    )
    drop_duplicates: bool = Field(False, description="Count identical rows once.")
    merge_gap: Gap | None = Field(
        None, description=f"Merge a pair's events at most this far apart into one. {LENGTH_HELP}"
    )
    min_events: Count | None = Field(None, description="Keep nodes with at least so many events.")
    top_nodes: Count | None = Field(None, description="Keep so many of the busiest nodes.")
    max_events: Count | None = Field(
        None, description="Keep so many of the earliest events, and any tied with the last."
    )

    def to_engine(self, inputs: Inputs) -> Subset:
        return self.with_groups(inputs.load_attribute)

    def with_groups(self, load_attribute: Callable[[str], Mapping[str, str]]) -> Subset:
        within = None if self.within is None else load_attribute(self.within)
        return Subset(**self.model_dump(exclude={"within"}), within=within)


class ModelParams(Params):
    """A time layer, a mark layer and an excitation."""

    time: TimeName
    marks: MarksName
    excitation: ExcitationName = "none"

    def to_engine(self) -> ModelSpec:
        return ModelSpec(self.time, self.marks, self.excitation)


def on_dataset(params: P, facts: Facts) -> P:
    """With every length of time as a number in the data's unit, and the subset checked."""
    if isinstance(params, SubsetParams):
        check_attribute(params.within, facts)
    changes: dict[str, object] = {}
    for name, value in params:
        if isinstance(value, _Spelled):
            changes[name] = facts.clock.length(value)
        elif isinstance(value, Params):
            changes[name] = on_dataset(value, facts)
    return params.model_copy(update=changes)


def settled_seed(given: int | None) -> int:
    return secrets.randbelow(_SEEDS) if given is None else given


def check_attribute(name: object, facts: Facts) -> None:
    """For a parameter that, where it is text, names a node attribute."""
    if isinstance(name, str) and name not in facts.attributes:
        known = ", ".join(facts.attributes) or "none; attach a file of node attributes first"
        message = f"The dataset has no node attribute {name!r}. Its attributes: {known}."
        raise InputError("unknown_attribute", message)


def block_labels(blocks: Blocks, inputs: Inputs) -> Mapping[str, str] | None:
    if isinstance(blocks, str):
        return inputs.load_attribute(blocks)
    return None if blocks is None else {node: str(label) for node, label in blocks.items()}
