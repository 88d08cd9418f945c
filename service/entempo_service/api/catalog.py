"""/v1/catalog: what this server can do, taken from the registries."""

from functools import cache
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from entempo_engine.analyses.questions import QUESTIONS
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.time_layers import TIME_LAYERS
from entempo_service.accounts import quotas
from entempo_service.api.context import caller, service
from entempo_service.api.dataset_events import AppendParameters
from entempo_service.api.datasets import (
    AttributeParameters,
    PairAttributeParameters,
    ReadParameters,
)
from entempo_service.api.inputs import MAX_JSON_BYTES, MAX_WAIT_SECONDS
from entempo_service.api.paging import MAX_LIST_ROWS
from entempo_service.api.routing import Json, Shape, blueprint
from entempo_service.api.table_replies import MAX_PAGE_ROWS
from entempo_service.kinds import KINDS

routes = blueprint("catalog")

_SETTINGS = {
    "requests_per_minute",
    "max_upload_bytes",
    "max_line_bytes",
    "max_events",
    "max_job_seconds",
    "max_job_bytes",
    "max_table_rows",
    "rerun_delay_seconds",
}


class Layer(Shape):
    name: str
    description: str
    needs_direction: bool = False


class Layers(Shape):
    time: list[Layer]
    marks: list[Layer]
    excitation: list[Layer]


class Options(Shape):
    params: Json = Field(description="A JSON Schema.")
    defaults: Json


class JobKind(Options):
    name: str
    description: str
    title: str
    question: str = Field(description="The name of the question that it answers.")
    asks: str = Field(description="Its own part of that question, in plain words.")
    action: str = Field(description="For the button that starts it.")
    needs_fit: bool = Field(description="Whether it takes a fit.")
    takes_dataset: bool
    main: list[str] = Field(description="The parameters to offer first.")
    headline: dict[str, str] = Field(description="The table to show first, its columns and sort.")


class Question(Shape):
    name: str
    title: str


class Catalog(Shape):
    questions: list[Question]
    kinds: list[JobKind]
    layers: Layers
    read_options: Options
    append_options: Options
    attribute_options: Options
    pair_attribute_options: Options
    limits: dict[str, int | float] = Field(description="With your own quotas.")


@routes.get("/catalog", responses={200: Catalog})
def get_catalog() -> Json:
    """Job kinds, layers, reading options and limits, with schemas and defaults."""
    with service.database.read() as connection:
        own = quotas.quotas(connection, service.settings, caller.id)
    limits = {
        **service.settings.model_dump(include=_SETTINGS),
        **own,
        "max_json_bytes": MAX_JSON_BYTES,
        "max_wait_seconds": MAX_WAIT_SECONDS,
        "max_list_rows": MAX_LIST_ROWS,
        "max_page_rows": MAX_PAGE_ROWS,
    }
    return Catalog.of({**_offer(), "limits": limits})


@cache
def _offer() -> Json:
    kinds = [_options(kind.params) | kind.entry() for kind in KINDS.values()]
    layers = {
        "time": [_layer(layer, layer.per_sender) for layer in TIME_LAYERS.values()],
        "marks": [_layer(layer, False) for layer in MARK_LAYERS.values()],
        "excitation": [_layer(layer, not layer.undirected) for layer in EXCITATIONS.values()],
    }
    return {
        "questions": [{"name": name, "title": title} for name, title in QUESTIONS.items()],
        "kinds": kinds,
        "layers": layers,
        "read_options": _options(ReadParameters),
        "append_options": _options(AppendParameters),
        "attribute_options": _options(AttributeParameters),
        "pair_attribute_options": _options(PairAttributeParameters),
    }


def _layer(layer: Any, needs_direction: bool) -> Layer:
    return Layer(name=layer.name, description=layer.description, needs_direction=needs_direction)


def _options(model: type[BaseModel]) -> Json:
    defaults = {
        name: to_jsonable_python(field.get_default(call_default_factory=True))
        for name, field in model.model_fields.items()
        if not field.is_required()
    }
    return {"params": model.model_json_schema(), "defaults": defaults}
