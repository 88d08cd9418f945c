"""The `fit` job."""

from dataclasses import asdict
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from entempo_engine.analyses.fit import FitSettings, compare_models
from entempo_engine.analyses.fit.plan import Plan
from entempo_engine.events.window import DEFAULT_FRACTION
from entempo_engine.models.excitations.motif_excitation.mixture import SAMPLED_ROWS
from entempo_engine.models.excitations.motif_excitation.weights import most_rows
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    Facts,
    Inputs,
    Kind,
    Outcome,
    Params,
)
from entempo_service.kinds.common import (
    Blocks,
    Count,
    ExcitationName,
    Instant,
    MarksName,
    ModelParams,
    Resolution,
    Seed,
    SubsetParams,
    TimeName,
    block_labels,
    check_attribute,
)

_DEFAULTS = FitSettings()
_ALL = "Default: all that apply."


class SplitParams(Params):
    """Where training ends. Give one of the three."""

    fraction: float | None = Field(
        None, gt=0, le=1, description="Share of events for training; 1 leaves no test window."
    )
    events: Count | None = Field(None, description="The number of the last training event.")
    time: Instant | None = Field(None, description="The last instant of training.")

    @model_validator(mode="after")
    def _at_most_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) > 1:
            raise ValueError("give only one of fraction, events and time")
        return self


_DEFAULT_SPLIT = SplitParams(fraction=DEFAULT_FRACTION)


class FitParams(Params):
    subset: SubsetParams = SubsetParams()
    split: SplitParams = _DEFAULT_SPLIT
    time_layers: list[TimeName] | None = Field(None, description=_ALL)
    mark_layers: list[MarksName] | None = Field(None, description=_ALL)
    excitations: list[ExcitationName] | None = Field(None, description=_ALL)
    featured: ModelParams | None = Field(
        None, description="The model that later jobs use unless they name another."
    )
    kappa: Annotated[float, Field(ge=0, le=1)] | Literal["auto"] = Field(
        _DEFAULTS.kappa,
        description='Uniform share of marks after the split; "auto" validates one for each layer.',
    )
    nhpp_bins: Count = Field(_DEFAULTS.nhpp_bins, le=10_000, description="Bins of the nhpp layer.")
    resolution: Resolution = _DEFAULTS.resolution
    blocks: Blocks = None
    seed: Seed = Field(_DEFAULTS.seed, description="Seeds Louvain.")

    def plan(self, facts: Facts) -> Plan:
        lists = self.model_dump(include={"time_layers", "mark_layers", "excitations", "featured"})
        return FitSettings(**lists).plan(facts.directed, facts.bipartite)


# CPU seconds and bytes for each event, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR_LAYERS = 2e-6
_SECONDS_FOR_MODEL = {"reply": 1.2e-7, "motifs": 2.5e-6}
_BYTES = 230
_SECONDS_FOR_ROW, _BYTES_FOR_ROW = 5e-6, 900  # of those that motif excitation is fitted to
_WIDE_ROW = 2  # a row with every decay costs so many rows more
_SAMPLED_EVENTS = 60_000  # searches scan a sample first, which costs about as much again
_EVENTS_FOR_SETUP = 15_000


class FitKind(Kind[FitParams]):
    """Fit time layers, mark layers and excitations, and compare the models on held-out events."""

    name = "fit"
    params = FitParams

    def prepare(self, params: FitParams, facts: Facts) -> FitParams:
        check_attribute(params.blocks, facts)
        plan = params.plan(facts)
        resolved = {
            "split": _DEFAULT_SPLIT if params.split == SplitParams() else params.split,
            "time_layers": list(plan.time_layers),
            "mark_layers": list(plan.mark_layers),
            "excitations": list(plan.excitations),
            "featured": ModelParams(**asdict(plan.featured)),
        }
        return params.model_copy(update=resolved)

    def cost(self, params: FitParams, facts: Facts) -> Cost:
        events = min(facts.events, params.subset.max_events or facts.events)
        excitations = [spec.excitation for spec in params.plan(facts).models]
        seconds = _SECONDS_FOR_LAYERS + sum(_SECONDS_FOR_MODEL.get(x, 0.0) for x in excitations)
        rows = min(events, most_rows(facts.nodes)) + _WIDE_ROW * min(events, SAMPLED_ROWS)
        rows *= "motifs" in excitations
        work = _EVENTS_FOR_SETUP + min(events, _SAMPLED_EVENTS) + events
        seconds = LEAST_SECONDS + seconds * work + _SECONDS_FOR_ROW * rows
        return Cost(seconds, LEAST_BYTES + _BYTES * events + _BYTES_FOR_ROW * rows, facts.nodes)

    def run(self, params: FitParams, inputs: Inputs) -> Outcome:
        comparison = compare_models(
            inputs.load_events(),
            subset=params.subset.to_engine(inputs),
            blocks=block_labels(params.blocks, inputs),
            earlier_blocks=inputs.load_earlier_blocks(),
            progress=inputs.progress,
            **params.model_dump(exclude={"subset", "blocks"}),
        )
        return Outcome(comparison.report, params, comparison.fit)
