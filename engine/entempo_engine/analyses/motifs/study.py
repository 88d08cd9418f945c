"""What a motif analysis compares: the data, a null and, with a fit, models and their forecasts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from entempo_engine.analyses.fit import compare_models
from entempo_engine.analyses.motifs.measures import Measures, Tally
from entempo_engine.analyses.motifs.nulls import AUTO, POISSON, Nulls
from entempo_engine.analyses.simulate import simulator_of
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.direction import direction_notices
from entempo_engine.events.gaps import gap_notices
from entempo_engine.events.lengths import Length
from entempo_engine.events.sample import Sample
from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Window
from entempo_engine.models import Fit, Model, ModelName, ModelSpec
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice
from entempo_engine.surrogates import Surrogate
from entempo_engine.surrogates.runs import Run, Statistic, Totals, measure_runs
from entempo_engine.surrogates.shuffles.methods import Shuffle, check_method, check_window
from entempo_engine.surrogates.simulation.limit import EXPLOSIVE

GAP_REPLICATES = 10  # a density of pooled gaps is smooth long before a z-score is steady


@dataclass(frozen=True, kw_only=True)
class Settings:
    """As in `analyse_motifs`."""

    null: str = AUTO
    window: Length | None = None
    delta: Length | None = None
    subset: Subset = Subset()  # noqa: RUF009
    model: ModelName | None = None
    also_forecast: Sequence[ModelName] = ()
    replicates: int = 100
    seed: int = 0

    def check(self, with_fit: bool, directed: bool) -> None:
        if self.replicates < 1:
            raise InputError("bad_replicates", "Ask for at least one replicate.")
        if with_fit and self.subset != Subset():
            message = "A fit has its own subset. Drop `subset`, or analyse the dataset itself."
            raise InputError("subset_with_fit", message)
        if not with_fit and (self.model is not None or self.also_forecast):
            message = "`model` and `also_forecast` name models of a fit. Give a fit, or drop them."
            raise InputError("fit_missing", message)
        if self.null == POISSON:
            check_window(self.null, self.window)
        elif self.null != AUTO:
            check_method(self.null, self.window, directed)


@dataclass(frozen=True, eq=False)
class Models:
    """`forecasts` pairs a role with each model to forecast. `layers` has a model per time layer."""

    fit: Fit
    model: Model
    forecasts: tuple[tuple[str, Model], ...]
    layers: tuple[Model, ...]

    @classmethod
    def of(cls, fit: Fit, settings: Settings) -> "Models":
        model = fit.model(settings.model)
        roles = {model.spec: "model"}
        roles.setdefault(model.spec.null, "null")
        roles.setdefault(model.spec.unexcited, "unexcited")
        others = map(ModelSpec.of, settings.also_forecast)
        order = dict.fromkeys([model.spec, model.spec.unexcited, model.spec.null, *others])
        forecasts = tuple((roles.get(other, "other"), fit.model(other)) for other in order)
        # Marks do not change the times of an unexcited model, so any one per time layer will do.
        layers: dict[str, Model] = {}
        for other in fit.models + fit.baselines:
            if other.spec.excitation == "none":
                layers.setdefault(other.spec.time, other)
        tested = fit.window.end > fit.window.split
        return cls(fit, model, forecasts if tested else (), tuple(layers.values()))


@dataclass(frozen=True, eq=False)
class Study:
    """Without a fit, all events are the window's training events. `notices` concern its subset."""

    settings: Settings
    measures: Measures
    nulls: Nulls
    models: Models | None = None
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, source: Events | Fit, settings: Settings, progress: Progress = SILENT) -> "Study":
        models = None
        if isinstance(source, Fit):
            settings.check(True, source.window.events.directed)
            models, notices = Models.of(source, settings), tuple(gap_notices(source.window.events))
            window = replace(source.window, end=source.window.simulated_end)
        else:
            settings.check(False, source.directed)
            events, notices = settings.subset.select(source)
            window = Window.of(events, fraction=1)
        measures = Measures.of(window, settings.delta, progress)
        measures.check_countable(Sample.training(window))
        if settings.null != POISSON:
            nulls = Nulls.shuffles(window, settings.null, settings.window, measures.delta)
        elif models:
            nulls = Nulls.poisson(models.fit.model(models.model.spec.null))
        else:
            nulls = Nulls.poisson(_poisson_model(window.events, progress))
        return cls(settings, measures, nulls, models, notices)

    @property
    def window(self) -> Window:
        return self.measures.window

    def compared(self, values: Callable[[str], Floats]) -> dict[str, Floats]:
        """`values(run)[motif]` of the `model`, if there is one, and of each motif's `null`."""
        null = self.nulls.by_motif(self.measures.motifs, values)
        return {"model": values("model"), "null": null} if self.models else {"null": null}

    def mean_events(self, totals: Totals) -> dict[str, float]:
        runs = {"model": "model"} if self.models else {}
        runs["null"] = self.nulls.one_pair
        return {
            f"{k}_events": float(totals.kept[f"{run}.events"].mean()) for k, run in runs.items()
        }

    @cached_property
    def has_replies(self) -> bool:
        """Whether the direction of an event can tell an answer from a repeat."""
        events = self.window.events
        return bool((events.pairs.reverse >= 0).any()) and not direction_notices(events)

    @cached_property
    def training(self) -> Tally:
        return self.measures.tally(Sample.training(self.window), SILENT, three_events=True)

    @cached_property
    def test(self) -> Tally | None:
        tested = self.models and self.models.forecasts
        return self.measures.tally(Sample.test(self.window), SILENT) if tested else None

    def run(self, replicates: range, threads: int, progress: Progress = SILENT) -> Totals:
        runs = []
        for run in self._runs(with_gaps=replicates.start < GAP_REPLICATES):
            progress.check()
            runs.append(run)
        seed, total = self.settings.seed, self.settings.replicates
        return measure_runs(runs, seed, replicates, total, threads, progress)

    def _runs(self, with_gaps: bool) -> Iterator[Run]:
        """A model that is only there for comparison may explode without stopping the analysis."""
        tally, gaps = self.measures.tally, self.measures.gaps

        def simulator(model: Model, forecast: bool = False) -> Surrogate:
            return simulator_of(model, self.window, forecast, None)

        def of_null(triangles: bool, sample: Sample, progress: Progress) -> Totals:
            return tally(sample, progress, True, triangles).whole()

        def in_part(part: Callable[[Tally], Totals]) -> Statistic:
            return lambda sample, progress: part(tally(sample, progress))

        for name, null in self.nulls.by_name.items():
            surrogate = null.surrogate() if isinstance(null, Shuffle) else simulator(null)
            yield Run(name, surrogate, partial(of_null, name == self.nulls.third_node))
        if not self.models:
            return
        yield Run("model", simulator(self.models.model), in_part(Tally.whole))
        for number, (_, other) in enumerate(self.models.forecasts):
            part, tolerated = (Tally.brief, EXPLOSIVE) if number else (Tally.in_time, None)
            yield Run(f"forecast {number}", simulator(other, True), in_part(part), None, tolerated)
        if with_gaps:
            own_times = simulator_of(self.models.model, self.window, False, None, "model")
            yield Run("model's times", own_times, gaps, GAP_REPLICATES, EXPLOSIVE)
            for layer in self.models.layers:
                name = f"layer {layer.spec.time}"
                yield Run(name, simulator(layer), gaps, GAP_REPLICATES, EXPLOSIVE)


def _poisson_model(events: Events, progress: Progress) -> Model:
    """The null of a fit's featured model: activity and communities, at a constant rate."""
    fit = compare_models(
        events,
        split=1,
        time_layers=[POISSON],
        mark_layers=["block"],
        excitations=["none"],
        kappa=0,  # nothing follows the split, so there is none to validate
        progress=progress.part(0, 0),
    )
    return fit.model()
