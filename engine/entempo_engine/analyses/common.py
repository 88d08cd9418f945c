"""Settings that several analyses share."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, PlainSerializer

from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Split
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models import ModelName, ModelSpec
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.settings import Attribute, Length, Validated, as_json, one_of
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.values import IN_ORDER

EVERYTHING = Subset()

TimeName = Annotated[str, one_of(TIME_LAYERS)]
MarksName = Annotated[str, one_of(MARK_LAYERS)]
ExcitationName = Annotated[str, one_of(EXCITATIONS)]


class ModelChoice(Validated):
    """A time layer, a mark layer and an excitation."""

    model_config = ConfigDict(json_schema_extra={IN_ORDER: True})

    time: TimeName
    marks: MarksName
    excitation: ExcitationName = "none"


_AS_SPEC = AfterValidator(lambda choice: ModelSpec(**dict(choice)))

ModelSetting = Annotated[
    ModelName, as_json(Annotated[ModelChoice, _AS_SPEC, PlainSerializer(asdict)])
]
SubsetSetting = Annotated[
    Subset | Mapping[str, Any] | None,
    as_json(Subset),
    Field(description="The events to analyse, and the design of the study."),
]
SplitSetting = Annotated[Split | Mapping[str, Any] | float, as_json(Split)]
BlockLabels = Annotated[
    Attribute | None,
    Field(description="Node to block label, or the name of a node attribute. Default: Louvain."),
]
Resolution = Annotated[
    float, Field(gt=0, le=1000, description="Louvain resolution; higher gives more blocks.")
]
ShuffleWindow = Annotated[
    Length | None,
    Field(
        description="Events trade places only within windows of this length, such as 1d. The "
        "default of local_time_shuffle is a day, or a tenth of the time for data without days. "
        "burst_shuffle has none by default."
    ),
]
ReachDuration = Annotated[
    Length | None,
    Field(
        description="How long a path may take, such as 2h, for `reach` in the table `realism`. "
        "Default: a day if the data has a daily rhythm, or else a tenth of the time."
    ),
]
HistorySetting = Annotated[
    str,
    one_of(["all", "subset"]),
    Field(
        description="all: Events before the subset's start, or between its periods, count as "
        "history. subset: Only its own events do."
    ),
]
