"""Parameters that several job kinds share."""

import secrets
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, StrictFloat, StrictInt

from entempo_engine.errors import InputError
from entempo_engine.excitations import EXCITATIONS
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.model import ModelSpec
from entempo_engine.subset import Subset
from entempo_engine.time_layers import TIME_LAYERS
from entempo_service.kinds.base import Facts, Inputs, Params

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

if TYPE_CHECKING:
    TimeName = str
    MarksName = str
    ExcitationName = str
else:
    TimeName = Literal[*TIME_LAYERS]
    MarksName = Literal[*MARK_LAYERS]
    ExcitationName = Literal[*EXCITATIONS]


class SubsetParams(Params):
    """Filters, applied in this order."""

    start: Instant | None = Field(None, description="Keep events from this time on.")
    end: Instant | None = Field(None, description="Keep events up to and including this time.")
    nodes: list[Label] | None = Field(None, description="Keep events among these nodes.")
    drop_duplicates: bool = Field(False, description="Count identical rows once.")
    merge_gap: float | None = Field(
        None, ge=0, description="Merge a pair's events at most this far apart into one."
    )
    min_events: Count | None = Field(None, description="Keep nodes with at least so many events.")
    top_nodes: Count | None = Field(None, description="Keep so many of the busiest nodes.")
    max_events: Count | None = Field(
        None, description="Keep so many of the earliest events, and any tied with the last."
    )

    def to_engine(self) -> Subset:
        return Subset(**self.model_dump())


class ModelParams(Params):
    """A time layer, a mark layer and an excitation."""

    time: TimeName
    marks: MarksName
    excitation: ExcitationName = "none"

    def to_engine(self) -> ModelSpec:
        return ModelSpec(self.time, self.marks, self.excitation)


def draw_seed() -> int:
    return secrets.randbelow(_SEEDS)


def check_blocks(blocks: Blocks, facts: Facts) -> None:
    if isinstance(blocks, str) and blocks not in facts.attributes:
        known = ", ".join(facts.attributes) or "none; attach a file of node attributes first"
        message = f"The dataset has no node attribute {blocks!r}. Its attributes: {known}."
        raise InputError("unknown_attribute", message)


def block_labels(blocks: Blocks, inputs: Inputs) -> Mapping[str, str] | None:
    if isinstance(blocks, str):
        return inputs.load_attribute(blocks)
    return None if blocks is None else {node: str(label) for node, label in blocks.items()}
