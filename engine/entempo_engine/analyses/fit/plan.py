"""Which models a fit compares, and which layers it needs for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from entempo_engine.analyses.facts import Facts
from entempo_engine.errors import InputError
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models import ModelSpec
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.time_layers import TIME_LAYERS


@dataclass(frozen=True)
class Plan:
    """The three lists as resolved, and the models that follow from them."""

    time_layers: tuple[str, ...]
    mark_layers: tuple[str, ...]
    excitations: tuple[str, ...]
    models: tuple[ModelSpec, ...]
    featured: ModelSpec

    @classmethod
    def of(
        cls,
        directed: bool,
        time_layers: Sequence[str] | None = None,
        mark_layers: Sequence[str] | None = None,
        excitations: Sequence[str] | None = None,
        featured: ModelSpec | None = None,
        *,
        bipartite: bool = False,
    ) -> "Plan":
        """A list left out means all that apply. The featured model is always among the models."""
        time_applies = {name: directed or not x.per_sender for name, x in TIME_LAYERS.items()}
        marks_apply = dict.fromkeys(MARK_LAYERS, True)
        both_ways = directed and not bipartite
        excitation_applies = {name: both_ways or x.undirected for name, x in EXCITATIONS.items()}
        chosen = partial(_applicable, "two-mode" if bipartite else "undirected")
        times = chosen("time layer", time_layers, time_applies)
        marks = chosen("mark layer", mark_layers, marks_apply)
        if bipartite and excitations:  # a file can turn out two-mode without its user saying so
            excitations = [x for x in excitations if excitation_applies.get(x, True)] or excitations
        excited = chosen("excitation", excitations, excitation_applies)

        by_excitation = {name: _rows(name, times, marks) for name in excited}
        if featured is None:
            preferred = _first_of(_FEATURED_EXCITATIONS, excited)
            featured = _preferred_row(preferred, times, marks)
        else:
            chosen("time layer", [featured.time], time_applies)
            chosen("mark layer", [featured.marks], marks_apply)
            chosen("excitation", [featured.excitation], excitation_applies)
        rows = by_excitation.get(featured.excitation, [])
        if featured not in rows:
            others = [] if EXCITATIONS[featured.excitation].one_row else rows
            by_excitation[featured.excitation] = [*others, featured]
        models = tuple(spec for rows in by_excitation.values() for spec in rows)
        return cls(times, marks, excited, models, featured)

    @classmethod
    def of_settings(cls, settings: Any, facts: Facts) -> "Plan":
        lists = settings.time_layers, settings.mark_layers, settings.excitations
        return cls.of(facts.directed, *lists, settings.featured, bipartite=facts.bipartite)

    @property
    def baselines(self) -> tuple[ModelSpec, ...]:
        """Nulls and unexcited twins that were not asked for, which motif tests compare against."""
        needed = dict.fromkeys(twin for spec in self.models for twin in (spec.null, spec.unexcited))
        return tuple(spec for spec in needed if spec not in self.models)

    @property
    def times_used(self) -> list[str]:
        used = {spec.time for spec in self.models + self.baselines}
        return [name for name in TIME_LAYERS if name in used]

    @property
    def marks_used(self) -> list[str]:
        used = {spec.marks for spec in self.models}
        return [name for name in MARK_LAYERS if name in used]


_FEATURED_EXCITATIONS = ("motifs", "reply", "none")
_PREFERRED_MARKS = ("block", "strength")


def _applicable(
    form: str, what: str, asked: Sequence[str] | None, applies: Mapping[str, bool]
) -> tuple[str, ...]:
    usable = [name for name in applies if applies[name]]
    if asked is None:
        return tuple(usable)
    way_out = f"Choose among: {', '.join(usable)}."
    if not asked:
        raise InputError("bad_model", f"A fit needs at least one {what}. {way_out}")
    for name in asked:
        if not applies[name]:
            cause = (
                f"The {what} {name!r} needs events in both directions, and this dataset is {form}."
            )
            raise InputError("needs_direction", f"{cause} {way_out}")
    return tuple(name for name in usable if name in asked)


def _rows(excitation: str, times: Sequence[str], marks: Sequence[str]) -> list[ModelSpec]:
    if EXCITATIONS[excitation].one_row:
        return [_preferred_row(excitation, times, marks)]
    return [ModelSpec(*layers, excitation) for layers in product(times, marks)]


def _preferred_row(excitation: str, times: Sequence[str], marks: Sequence[str]) -> ModelSpec:
    time = _first_of([EXCITATIONS[excitation].preferred_time], times)
    return ModelSpec(time, _first_of(_PREFERRED_MARKS, marks), excitation)


def _first_of(preferred: Iterable[str], available: Sequence[str]) -> str:
    return next((name for name in preferred if name in available), available[0])
