"""The `effects` job, which fits a relational event model."""

import math
from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import Field

from entempo_engine.analyses.effects import ESTIMATE, fit_effects, shuffled
from entempo_engine.analyses.effects.export import USUAL_ROWS
from entempo_engine.errors import InputError
from entempo_engine.models.relational import design, half_life, names
from entempo_engine.models.relational.names import Product, Vocabulary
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
from entempo_service.kinds.common import LENGTH_HELP, Count, Length, Seed, SubsetParams
from entempo_service.kinds.fit import SplitParams

# For forms: by sort of data, the effects that it allows and those that are fitted unless told.
_OFFER: dict[str, Any] = {
    "x-effects": {
        data: {"all": names.allowed(data), "usual": names.USUAL[data].split()}
        for data in names.USUAL
    },
    "x-of-attributes": list(names.OF_ATTRIBUTES),
}
_Effects = Annotated[
    list[Annotated[str, Field(max_length=300)]],
    Field(max_length=names.MOST_EFFECTS, json_schema_extra=_OFFER),
]
History = Annotated[
    Literal["all", "subset"],
    Field(
        description="all: Events before the subset's start, or between its periods, count as "
        "history. subset: Only its own events do."
    ),
]


class EffectsParams(Params):
    subset: SubsetParams = SubsetParams()
    effects: _Effects | None = Field(
        None,
        description="Such as inertia, reciprocity:share, ab_ba, same:ATTRIBUTE, pair:ATTRIBUTE or "
        "hour. Write an interaction as inertia*same:ATTRIBUTE. Default: the usual ones.",
    )
    timing: Literal["order", "exact"] = Field(
        "order",
        description="order: Explain which pair comes next. exact: Explain also when, as rates.",
    )
    choice: Literal["pair", "receiver"] = Field(
        "pair",
        description="pair: Any possible pair could be next. receiver: The sender is given.",
    )
    half_life: Literal["estimate"] | Length | None = Field(
        None,
        description='How fast past events fade from the counts, or "estimate". By default they '
        f"never do. {LENGTH_HELP}",
    )
    controls: Count | Literal["all"] | None = Field(
        None,
        description='So many non-events are drawn for each event, or "all" are used. Default: all '
        "where that is cheap, and otherwise 200 for each of up to 32,000 events.",
    )
    silent_nodes: bool = Field(
        False, description="Nodes that have attributes but no event could have interacted too."
    )
    history: History = "all"
    errors: Literal["clustered", "model"] = Field(
        "clustered",
        description="clustered: Allow for the same nodes meeting again and again. model: Take "
        "every event as fresh evidence, as relevent does.",
    )
    replicates: int | None = Field(
        None,
        ge=0,
        le=10_000,
        description="The shuffled copies that each term of history is compared with; 0 skips "
        f"them. Default: up to {shuffled.USUAL_REPLICATES}, by size.",
    )
    split: SplitParams | None = Field(None, description="Default: fit all events, and test none.")
    statistics_rows: int = Field(
        USUAL_ROWS,
        ge=0,
        lt=2**31,
        description="The most rows in the table of statistics; 0 leaves it out.",
    )
    seed: Seed = Field(0, description="For the sampled events, non-events and shuffles.")


# CPU seconds and bytes, measured by benchmarks/bench_effects.py.
_SECONDS_FOR_EVENT, _BYTES_FOR_EVENT = 3.5e-6, 400
_SECONDS_FOR_DRAW, _SECONDS_FOR_TRIAD = 6e-7, 4e-7  # at a million events
_GROWTH = 0.3  # of those two with the events, as lookups leave the cache
_SECONDS_FOR_CELL, _SECONDS_FOR_PRODUCT = 1.2e-8, 3e-10
_SECONDS_TO_RANK = 0.1
_FITS_FOR_SHUFFLES, _SWEEPS_FOR_SHUFFLES, _USUAL_COPIES = 2.5, 4.0, 10
_LEVELS = {"hour": 23, "weekday": 6}


class EffectsKind(Kind[EffectsParams]):
    """Estimate what makes a pair likelier to interact next, each effect allowing for the others."""

    name = "effects"
    params = EffectsParams

    def prepare(self, params: EffectsParams, facts: Facts) -> EffectsParams:
        products = _products(params, _vocabulary(facts))
        decays = params.half_life is not None
        names.check_model(products, params.timing, params.choice, decays, facts.directed)
        shuffled.check_replicates(params.replicates)
        if params.silent_nodes and not facts.attributes:
            raise InputError("bad_silent_nodes", names.NO_ROSTER)
        return params

    def cost(self, params: EffectsParams, facts: Facts) -> Cost:
        events = min(facts.events, params.subset.max_events or facts.events)
        nodes = min(facts.nodes, params.subset.top_nodes or facts.nodes, 2 * events)
        products = _products(params, _vocabulary(facts))
        factors = {factor for product in products for factor in product}
        terms = sum(math.prod(_LEVELS.get(f.name, 1) for f in product) for product in products)
        width, fits = (
            terms + design.SPARE_CELLS,
            half_life.FITS if params.half_life == ESTIMATE else 1,
        )
        rows = events * _exact_rows_for_event(params, facts, factors, nodes) + nodes**2 / 2
        per_row = _SECONDS_FOR_CELL * width + _SECONDS_FOR_PRODUCT * terms**2
        cheap = params.controls is None and rows * width <= design.CHEAP_CELLS / math.sqrt(fits)
        if params.controls != "all" and not cheap:
            fitted = events if params.controls else min(events, design.usual_events(width))
            rows = fitted * (1 + (params.controls or design.USUAL_CONTROLS))
            triads = sum(factor.is_triad for factor in factors)
            per_row += (_SECONDS_FOR_DRAW + _SECONDS_FOR_TRIAD * triads) * (events / 1e6) ** _GROWTH
        listed = min(params.statistics_rows, 11 * events)
        of_rows, of_events = rows * per_row, _SECONDS_FOR_EVENT * events
        seconds = fits * of_rows + of_events + _SECONDS_FOR_EVENT * listed + _SECONDS_TO_RANK
        if params.replicates != 0 and any(factor.name in names.OF_HISTORY for factor in factors):
            copies = _FITS_FOR_SHUFFLES * of_rows + _SWEEPS_FOR_SHUFFLES * of_events
            seconds += copies * (params.replicates or _USUAL_COPIES) / _USUAL_COPIES
        memory = max(4 * rows * width, 16 * listed * width) + _BYTES_FOR_EVENT * events
        return Cost(LEAST_SECONDS + seconds, LEAST_BYTES + memory, listed)

    def run(self, params: EffectsParams, inputs: Inputs) -> Outcome:
        events, (of_nodes, of_pairs) = inputs.load_events(), inputs.attribute_names()
        dated = events.clock.unix_unit is not None
        known = Vocabulary(events.directed, events.possible.bipartite, dated, of_nodes, of_pairs)
        used = {(f.name == "pair", f.attribute) for p in _products(params, known) for f in p}
        choices = params.model_dump(exclude={"subset"}, exclude_none=True)
        choices["split"] = choices.get("split") or None
        report = fit_effects(
            events,
            attributes={
                name: inputs.load_attribute(name)
                for name in of_nodes
                if params.silent_nodes or (False, name) in used
            },
            pair_attributes={
                name: inputs.load_pair_attribute(name) for name in of_pairs if (True, name) in used
            },
            subset=params.subset.to_engine(inputs),
            progress=inputs.progress,
            **choices,
        )
        return Outcome(report, params.model_copy(update={"effects": report.summary["effects"]}))


def _vocabulary(facts: Facts) -> Vocabulary:
    dated = facts.clock.unix_unit is not None
    return Vocabulary(
        facts.directed, facts.bipartite, dated, facts.attributes, facts.pair_attributes
    )


def _products(params: EffectsParams, known: Vocabulary) -> list[Product]:
    return known.parse(known.usual(params.choice) if params.effects is None else params.effects)


def _exact_rows_for_event(
    params: EffectsParams, facts: Facts, factors: Collection[names.Factor], nodes: int
) -> float:
    if params.choice == "receiver":
        return nodes
    if params.half_life is not None or any(factor.changes & names.EVERY for factor in factors):
        pairs = nodes**2 / (4 if facts.bipartite else 1 if facts.directed else 2)
        return pairs * (2 if params.timing == "exact" and params.half_life is not None else 1)
    shifts = [factor for factor in factors if factor.name in names.SHIFTS]
    lines = sum(
        any(factor.changes & line for factor in some)
        for some in (factors, shifts)
        for line in (names.FROM_A, names.FROM_B, names.TO_A, names.TO_B)
    )
    return 2 + nodes * lines / (1 if facts.directed and not facts.bipartite else 2)
