"""Which motifs exceed what structure explains, and whether a model reproduces and predicts them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from entempo_engine.events.lengths import Length
from entempo_engine.events.sample import Sample
from entempo_engine.model import Fit, ModelName, ModelSpec
from entempo_engine.motifs import tables
from entempo_engine.motifs.notices import motif_notices
from entempo_engine.motifs.study import MODEL, NULL, Study, Totals
from entempo_engine.motifs.tally import tally
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Report
from entempo_engine.reporting.status import shows_progress


@shows_progress
def analyse_motifs(
    fit: Fit,
    model: ModelName | None = None,
    *,
    delta: Length | None = None,
    also_forecast: Sequence[ModelSpec] = (),
    replicates: int = 100,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Report:
    """Compare the data with replicates of a model (by default the featured one) and of its null.

    The test window is forecast by the model, its unexcited twin, the null and `also_forecast`.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=14), excitations=["reply"])
    >>> "reciprocity" in en.analyse_motifs(fit, delta="1h").summary["over_represented"]
    True
    """
    delta = None if delta is None else fit.window.events.clock.length(delta)
    study = Study.of(fit, fit.model(model).spec, delta, also_forecast, replicates, seed, progress)
    return motif_report(study, study.run(range(replicates), threads, progress), progress)


def motif_report(study: Study, totals: Totals, progress: Progress = SILENT) -> Report:
    window = study.fit.window
    observed = {"train": tally(Sample.training(window), study.bins, progress, by_node=True)}
    if study.forecasts:
        observed["test"] = tally(Sample.test(window), study.bins, progress)
    training, test = observed["train"], observed.get("test")
    found = {
        "rates": tables.rates_table(study, totals, training),
        "forecast": tables.forecast_table(study, totals, test),
        "rates_by_delta": tables.rates_by_delta_table(study, totals, training),
        "delays": tables.delays_table(study, totals, training),
        "rates_by_time": tables.rates_by_time_table(study, totals, observed),
        "nodes": tables.nodes_table(study, totals, training),
        "gaps": tables.gaps_table(study, totals),
    }
    summary = {
        "model": asdict(study.model.spec),
        "null": asdict(study.null.spec),
        "delta": study.bins.delta,
        "replicates": study.replicates,
        "motifs": list(study.motifs),
        "observed_events": training.events,
        "eligible_events": training.eligible,
        "model_events": float(totals.events(MODEL).mean()),
        "null_events": float(totals.events(NULL).mean()),
        **_verdicts(found["rates"], found["forecast"]),
        "split_time": window.events.clock.instant(window.split),
        "clock": window.events.clock.describe(),
    }
    return Report(
        summary, found, tuple(motif_notices(study, totals, training, test)), kind="motifs"
    )


def _verdicts(rates: pa.Table, forecast: pa.Table) -> dict[str, Any]:
    rows = rates.to_pylist()
    own_forecasts = [row for row in forecast.to_pylist() if row["role"] == "model"]
    return {
        "over_represented": [row["motif"] for row in rows if row["over_represented"]],
        "reproduced": [row["motif"] for row in rows if row["reproduced"]],
        "forecasts_passed": [row["motif"] for row in own_forecasts if row["passed"]],
    }
