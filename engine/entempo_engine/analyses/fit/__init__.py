"""Fits every planned model on one training window, and compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa

from entempo_engine.analyses.fit.plan import Plan
from entempo_engine.analyses.fit.report import fit_report
from entempo_engine.analyses.fit.steps import StepLog
from entempo_engine.blocks import find_blocks
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.direction import direction_notices
from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Split, Window
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models import Fit, Model, ModelName, ModelSpec
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.models.layers import Layers
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Convergence, Notice, Report
from entempo_engine.reporting.status import shows_progress
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.rate import TimeSettings

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """The parameters of a `fit` job. A list left out means all that apply."""

    subset: Subset | Mapping[str, Any] | None = None
    split: Split | Mapping[str, Any] | float | None = None
    time_layers: Sequence[str] | None = None
    mark_layers: Sequence[str] | None = None
    excitations: Sequence[str] | None = None
    featured: ModelName | None = None
    kappa: float | Literal["auto"] = "auto"
    nhpp_bins: int = TimeSettings.nhpp_bins
    resolution: float = 1.0
    blocks: Mapping[Any, Any] | None = None
    seed: int = 0
    earlier_blocks: Mapping[Any, Any] | None = None  # by node; Louvain's keep these numbers

    def __post_init__(self) -> None:
        if self.kappa != "auto" and (isinstance(self.kappa, str) or not 0 <= self.kappa <= 1):
            raise InputError("bad_kappa", f'kappa is "auto" or from 0 to 1, not {self.kappa}.')

    def plan(self, directed: bool, bipartite: bool = False) -> Plan:
        featured = None if self.featured is None else ModelSpec.of(self.featured)
        lists = self.time_layers, self.mark_layers, self.excitations
        return Plan.of(directed, *lists, featured, bipartite=bipartite)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Fit):
    """A fit with its `report`. It prints as the table of models, and goes wherever a fit does.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=7), excitations=["none"])
    >>> fit.summary["nodes"], len(fit.to_pandas("models"))
    (60, 25)
    """

    report: Report

    @property
    def fit(self) -> Fit:
        """The models alone, without the tables."""
        return Fit(self.window, self.blocks, self.models, self.baselines, self.featured)

    @property
    def summary(self) -> dict[str, Any]:
        return self.report.summary

    @property
    def tables(self) -> dict[str, pa.Table]:
        return self.report.tables

    @property
    def notices(self) -> tuple[Notice, ...]:
        return self.report.notices

    def to_pandas(self, name: str | None = None) -> "pandas.DataFrame":
        return self.report.to_pandas(name)

    def __repr__(self) -> str:
        return repr(self.report)

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


@shows_progress
def compare_models(
    events: Events, settings: FitSettings | None = None, progress: Progress = SILENT, **choices: Any
) -> Comparison:
    """Fit models to the early events, and score them on the rest. Keywords are `FitSettings`.

    >>> import entempo_engine as en
    >>> events = en.example_events(days=7)
    >>> fit = en.compare_models(events, time_layers=["hawkes"], split={"fraction": 0.75})
    >>> print(fit.featured)
    hawkes x block x motifs
    """
    settings = replace(settings or FitSettings(), **choices)
    plan, log = settings.plan(events.directed, events.possible.bipartite), StepLog()
    progress.step("Selecting events")
    selected, notices = Subset.of(settings.subset).select(events)
    window = Split.of(settings.split).apply(selected)
    sizes = {"train_events": window.n_train, "test_events": window.n_test}
    log.done("data", "subset and split", Convergence(sizes))

    layers = _fit_layers(window, plan, settings, log, progress.part(0.02, 0.3))
    models = _fit_models(layers, plan, log, progress.part(0.3, 0.9))
    baselines = tuple(layers.model(spec.time, spec.marks) for spec in plan.baselines)
    parts = window, layers.blocks, models, baselines, plan.featured

    progress.step("Checking the fits", 0.9)
    report = fit_report(Fit(*parts), layers, log, progress)
    return Comparison(*parts, report.after(notices + direction_notices(selected)))


def _fit_layers(
    window: Window, plan: Plan, settings: FitSettings, log: StepLog, progress: Progress
) -> Layers:
    training = window.training
    blocks_of = partial(
        find_blocks,
        labels=settings.blocks,
        resolution=settings.resolution,
        seed=settings.seed,
        progress=progress,
    )
    progress.step("Finding blocks")
    blocks = blocks_of(training.events).numbered_like(window.events.labels, settings.earlier_blocks)
    louvain = {"resolution": settings.resolution, "seed": settings.seed}
    log.done("blocks", blocks.method, Convergence(louvain if settings.blocks is None else {}))

    times, marks = {}, {}
    for number, name in enumerate(plan.times_used):
        progress.step(f"Fitting the time layer {name}", 0.2 + 0.4 * number / len(plan.times_used))
        times[name] = TIME_LAYERS[name].fit(training, TimeSettings(settings.nhpp_bins), progress)
        log.done("time layer", name, times[name].convergence)
    for number, name in enumerate(plan.marks_used):
        progress.step(f"Fitting the mark layer {name}", 0.6 + 0.3 * number / len(plan.marks_used))
        marks[name] = MARK_LAYERS[name].fit(training.events, blocks, progress)
        log.done("mark layer", name, marks[name].convergence)

    layers = Layers(window, blocks, times, marks, settings.kappa, blocks_of, progress)
    progress.step("Choosing kappa", 0.9)
    if settings.kappa == "auto" and layers.validated_kappas:
        log.done("validation", "kappa", Convergence({"held_out": "last quarter of training"}))
    return layers


def _fit_models(layers: Layers, plan: Plan, log: StepLog, progress: Progress) -> tuple[Model, ...]:
    fitted: dict[ModelSpec, Model] = {}
    names = list(dict.fromkeys(spec.excitation for spec in plan.models))
    for number, name in enumerate(names):
        part = progress.part(number / len(names), (number + 1) / len(names))
        part.step(f"Fitting models with excitation {name}")
        specs = [spec for spec in plan.models if spec.excitation == name]
        for model in EXCITATIONS[name].fit(layers, specs, part):
            fitted[model.spec] = model
            if model.convergence is not None:
                log.done("excitation", str(model.spec), model.convergence)
        if all(fitted[spec].convergence is None for spec in specs):
            log.done("scoring", f"{len(specs)} models with excitation {name}", Convergence())
    return tuple(fitted[spec] for spec in plan.models)
