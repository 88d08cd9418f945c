"""What the replicates of a motif analysis simulate, and how they add up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events.motif_names import motif_names
from entempo_engine.events.sample import Sample
from entempo_engine.model import Fit, Model, ModelSpec
from entempo_engine.motifs.delta import check_delta, default_delta
from entempo_engine.motifs.tally import Bins, Tally, tally
from entempo_engine.numerics.arrays import Counts, Floats
from entempo_engine.progress import SILENT, Progress
from entempo_engine.simulation.simulator import EXPLOSIVE, Simulator
from entempo_engine.surrogates.ensemble import run_replicates
from entempo_engine.surrogates.moments import COUNT, SHARE, moments

MODEL, NULL, FORECASTS = range(3)  # a replicate's runs; the forecasts start with the model's
GAP_REPLICATES = 10  # a density of pooled gaps is smooth long before a z-score is steady


class Totals(NamedTuple):
    """Some consecutive replicates, reduced so that any grouping of them gives the same result.

    `outcomes[replicate, run]` holds the number of events and then the rates, for the model, the
    null and each forecast; a run that exploded is all NaN. The `sums` are whole numbers.
    """

    outcomes: Floats
    sums: dict[str, Counts]

    def events(self, run: int) -> Floats:
        return self.outcomes[:, run, 0]

    def rates(self, run: int) -> Floats:
        return self.outcomes[:, run, 1:]

    def exploded(self, run: int) -> bool:
        return bool(np.isnan(self.events(run)).any())


def add_up(parts: Iterable[tuple[Floats, dict[str, Counts]]]) -> Totals:
    outcomes, sums = [], dict[str, Counts]()
    for part_outcomes, part_sums in parts:
        outcomes.append(part_outcomes)
        for name, values in part_sums.items():
            sums[name] = np.add(sums.get(name, 0), values, dtype=np.int64)
    return Totals(np.concatenate(outcomes), sums)


@dataclass(frozen=True, eq=False)
class Study:
    """`forecasts` pairs a role with each model to forecast. `layers` has a model per time layer."""

    fit: Fit
    model: Model
    null: Model
    forecasts: tuple[tuple[str, Model], ...]
    layers: tuple[Model, ...]
    bins: Bins
    replicates: int
    seed: int

    @classmethod
    def of(
        cls,
        fit: Fit,
        spec: ModelSpec | None,
        delta: float | None,
        also_forecast: Sequence[ModelSpec],
        replicates: int,
        seed: int,
        progress: Progress = SILENT,
    ) -> "Study":
        if replicates < 1:
            raise InputError("bad_replicates", "Ask for at least one replicate.")
        model, window = fit.model(spec), fit.window
        roles = {model.spec: "model"}
        roles.setdefault(model.spec.null, "null")
        roles.setdefault(model.spec.unexcited, "unexcited")
        order = dict.fromkeys([model.spec, model.spec.unexcited, model.spec.null, *also_forecast])
        forecasts = tuple((roles.get(other, "other"), fit.model(other)) for other in order)
        if window.end == window.split:
            forecasts = ()
        delta = default_delta(window, progress) if delta is None else float(delta)
        check_delta(delta, window.split)
        null, bins = fit.model(model.spec.null), Bins.of(window, delta)
        return cls(fit, model, null, forecasts, _layer_models(fit), bins, replicates, seed)

    @property
    def motifs(self) -> tuple[str, ...]:
        return motif_names(self.fit.window.events.directed)

    def run(self, replicates: range, threads: int, progress: Progress = SILENT) -> Totals:
        work = _Replicator(self, replicates, progress).run
        return add_up(run_replicates(work, replicates, self.replicates, threads, progress))


def _layer_models(fit: Fit) -> tuple[Model, ...]:
    """Marks do not change the times of an unexcited model, so any one per time layer will do."""
    layers: dict[str, Model] = {}
    for other in fit.models + fit.baselines:
        if other.spec.excitation == "none":
            layers.setdefault(other.spec.time, other)
    return tuple(layers.values())


class _Replicator:
    """Replicate r of every model draws from child r of the seed, as a `simulate` job's would."""

    def __init__(self, study: Study, replicates: range, progress: Progress) -> None:
        def ready(models: Iterable[Model], forecast: bool = False) -> list[Simulator]:
            make = Simulator.forecast if forecast else Simulator.training
            simulators = []
            for model in models:
                progress.check()
                simulators.append(make(model, study.fit.window))
            return simulators

        self._study = study
        self._model, self._null = ready([study.model, study.null])
        self._forecasts = ready((model for _, model in study.forecasts), forecast=True)
        self._layers = ready(study.layers if replicates.start < GAP_REPLICATES else ())
        self._exploded: set[Simulator] = set()

    def run(self, replicate: int, progress: Progress) -> Totals:
        sums: dict[str, Counts] = {}
        tallies: list[Tally | None] = [
            self._training(name, simulator, replicate, sums, progress)
            for name, simulator in (("model", self._model), ("null", self._null))
        ]
        for simulator in self._forecasts:
            tallies.append(self._forecast(simulator, replicate, sums, progress))
        if replicate < GAP_REPLICATES:
            gaps = [self._gaps(simulator, replicate, progress) for simulator in self._layers]
            sums["layer_gaps"] = np.stack(gaps)
        missing = [np.nan] * (1 + len(self._study.motifs))
        outcomes = [missing if t is None else [t.events, *t.rates] for t in tallies]
        return Totals(np.array([outcomes]), sums)

    def _training(
        self,
        name: str,
        simulator: Simulator,
        replicate: int,
        sums: dict[str, Counts],
        progress: Progress,
    ) -> Tally:
        bins = self._study.bins
        sample = simulator.draw(self._study.seed, replicate, progress)
        found = tally(sample, bins, progress, by_node=True)
        sums[f"{name}_by_delta"] = moments(found.by_delta, SHARE)
        sums[f"{name}_delays"] = moments(found.delays, SHARE)
        sums[f"{name}_by_node"] = found.by_node.astype(np.int64)
        if simulator is self._model:
            sums |= _by_time("train", found)
            if replicate < GAP_REPLICATES:
                sums["model_gaps"] = bins.count_gaps(sample)
        return found

    def _forecast(
        self, simulator: Simulator, replicate: int, sums: dict[str, Counts], progress: Progress
    ) -> Tally | None:
        if simulator is not self._forecasts[0]:
            sample = self._side_draw(simulator, replicate, progress)
            return None if sample is None else tally(sample, self._study.bins, progress)
        sample = simulator.draw(self._study.seed, replicate, progress)
        found = tally(sample, self._study.bins, progress)
        sums |= _by_time("test", found)
        return found

    def _gaps(self, simulator: Simulator, replicate: int, progress: Progress) -> Counts:
        """The gaps by octave, and last whether the layer exploded."""
        bins, sample = self._study.bins, self._side_draw(simulator, replicate, progress)
        if sample is None:
            return np.append(np.zeros(len(bins.octaves), np.int64), 1)
        return np.append(bins.count_gaps(sample), 0)

    def _side_draw(self, simulator: Simulator, replicate: int, progress: Progress) -> Sample | None:
        """A model that is only there for comparison may explode without stopping the analysis.

        One explosion voids all its replicates, because the others would be a biased selection.
        """
        if simulator in self._exploded:
            return None
        try:
            return simulator.draw(self._study.seed, replicate, progress)
        except InputError as error:
            if error.code != EXPLOSIVE:
                raise
            self._exploded.add(simulator)
            return None


def _by_time(window: str, found: Tally) -> dict[str, Counts]:
    return {
        f"{window}_by_time": moments(found.by_time, SHARE),
        f"{window}_events_by_time": moments(found.events_by_time, COUNT),
    }
