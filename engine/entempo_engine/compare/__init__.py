"""Fits every planned model on one training window, and compares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from entempo_engine.blocks import find_blocks
from entempo_engine.compare.plan import Plan
from entempo_engine.compare.report import fit_report
from entempo_engine.compare.steps import StepLog
from entempo_engine.errors import InputError
from entempo_engine.events import Events, Window
from entempo_engine.events.clock import Instant
from entempo_engine.events.direction import direction_notices
from entempo_engine.excitations import EXCITATIONS
from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.model import Fit, Model, ModelSpec
from entempo_engine.model.kappa import DEFAULT_KAPPA, validated_kappas
from entempo_engine.model.layers import Layers
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Convergence, Report
from entempo_engine.subset import Subset
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.rate import TimeSettings


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    """Give at most one of the three `split_` fields. A list left out means all that apply."""

    subset: Subset = field(default_factory=Subset)
    split_fraction: float | None = None
    split_events: int | None = None
    split_time: Instant | None = None
    time_layers: Sequence[str] | None = None
    mark_layers: Sequence[str] | None = None
    excitations: Sequence[str] | None = None
    featured: ModelSpec | None = None
    kappa: float | Literal["auto"] = DEFAULT_KAPPA
    nhpp_bins: int = TimeSettings.nhpp_bins
    resolution: float = 1.0
    blocks: Mapping[Any, Any] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.kappa != "auto" and not 0 <= self.kappa <= 1:
            raise InputError("bad_kappa", f'kappa is "auto" or from 0 to 1, not {self.kappa}.')


@dataclass(frozen=True)
class Comparison:
    """`fit` is for simulating and predicting, and `report` for reading."""

    fit: Fit
    report: Report


def compare_models(
    events: Events, settings: FitSettings | None = None, progress: Progress = SILENT
) -> Comparison:
    settings = settings or FitSettings()
    lists = settings.time_layers, settings.mark_layers, settings.excitations
    plan = Plan.of(events.directed, *lists, settings.featured)
    log = StepLog()
    progress.step("Selecting events")
    window = Window.of(
        settings.subset.apply(events),
        fraction=settings.split_fraction,
        count=settings.split_events,
        time=settings.split_time,
    )
    sizes = {"train_events": window.n_train, "test_events": window.n_test}
    log.done("data", "subset and split", Convergence(sizes))

    layers = _fit_layers(window, plan, settings, log, progress.part(0.02, 0.3))
    models = _fit_models(layers, plan, log, progress.part(0.3, 0.9))
    baselines = tuple(layers.model(spec.time, spec.marks) for spec in plan.baselines)
    fit = Fit(window, layers.blocks, models, baselines, plan.featured)

    progress.step("Checking the fits", 0.9)
    report = fit_report(fit, layers, log, settings.kappa == "auto", progress)
    notices = settings.subset.notices(events) + direction_notices(window.events) + report.notices
    return Comparison(fit, Report(report.summary, report.tables, notices))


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
    blocks = blocks_of(training.events)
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

    if settings.kappa != "auto":
        return Layers(window, blocks, times, marks, settings.kappa, blocks_of)
    progress.step("Choosing kappa by validation", 0.9)
    kappas = validated_kappas(training.events, plan.marks_used, blocks_of, progress)
    log.done("validation", "kappa", Convergence({"held_out": "last fifth of training"}))
    return Layers(window, blocks, times, marks, kappas or DEFAULT_KAPPA, blocks_of)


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
