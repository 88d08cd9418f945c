"""Which motifs differ from chance, and whether a model reproduces and predicts them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from entempo_engine.analyses.motifs import curves, verdicts
from entempo_engine.analyses.motifs.notices import motif_notices
from entempo_engine.analyses.motifs.nulls import AUTO
from entempo_engine.analyses.motifs.study import Settings, Study
from entempo_engine.events import Events
from entempo_engine.events.lengths import Length
from entempo_engine.events.subset import Subset
from entempo_engine.models import Fit, ModelName
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Report
from entempo_engine.reporting.status import shows_progress
from entempo_engine.surrogates.runs import Totals
from entempo_engine.surrogates.simulation.backtest import with_backtest


@shows_progress
def analyse_motifs(
    fit: Events | Fit,
    model: ModelName | None = None,
    *,
    null: str = AUTO,
    window: Length | None = None,
    delta: Length | None = None,
    subset: Subset | Mapping[str, Any] | None = None,
    also_forecast: Sequence[ModelName] = (),
    replicates: int = 100,
    seed: int = 0,
    threads: int = 1,
    progress: Progress = SILENT,
) -> Report:
    """Compare two- and three-event motifs with a `null`: a method of `shuffle`, or "poisson".

    By default ("auto"), motifs on one pair are judged against time_shuffle, and those with a third
    node against burst_shuffle, which keeps each pair's repeats and replies.

    Give events, or a fit. A fit's training events are also compared with a model, by default the
    featured one, and its test window with forecasts by that model, its unexcited and Poisson
    twins, and `also_forecast`.

    >>> import entempo_engine as en
    >>> en.analyse_motifs(en.example_events(days=14), delta="10min").summary["over_represented"]
    ['repetition', 'reciprocity', 'broadcast']
    """
    settings = Settings(
        null=null,
        window=window,
        delta=delta,
        subset=Subset.of(subset),
        model=model,
        also_forecast=also_forecast,
        replicates=replicates,
        seed=seed,
    )
    study = Study.of(fit, settings, progress)
    return motif_report(study, study.run(range(replicates), threads, progress), progress)


def motif_report(study: Study, totals: Totals, progress: Progress = SILENT) -> Report:
    window, models = study.window, study.models
    tables = {
        "rates": verdicts.rates_table(study, totals),
        "three_events": verdicts.three_events_table(study, totals),
        "rates_by_delta": curves.rates_by_delta_table(study, totals),
        "delays": curves.delays_table(study, totals),
        "rates_by_time": curves.rates_by_time_table(study, totals),
        "nodes": curves.nodes_table(study, totals),
    }
    summary: dict[str, Any] = {
        "model": models and asdict(models.model.spec),
        **study.nulls.summary(),
        "delta": study.measures.delta,
        "replicates": study.settings.replicates,
        "motifs": study.measures.motifs,
        "observed_events": study.training.events,
        "eligible_events": study.training.eligible,
        **study.mean_events(totals),
        "over_represented": _motifs_with(tables["rates"], "over_represented"),
        "under_represented": _motifs_with(tables["rates"], "under_represented"),
        "directed": window.events.directed,
        "clock": window.events.clock.describe(),
    }
    if models:
        tables["forecast"] = verdicts.forecast_table(study, models, totals)
        tables["gaps"] = curves.gaps_table(study, models, totals)
        summary |= {
            "reproduced": _motifs_with(tables["rates"], "reproduced"),
            "forecasts_passed": _motifs_with(tables["forecast"][: len(tables["rates"])], "passed"),
            "split_time": window.events.clock.instant(window.split),
        }
    report = Report(summary, tables, tuple(motif_notices(study, totals)), kind="motifs")
    if models and models.forecasts:
        return with_backtest(report, models.fit, models.model, window.end, progress.part(1.0, 1.0))
    return report


def _motifs_with(table: pa.Table, verdict: str) -> list[str]:
    return table["motif"].filter(table[verdict]).to_pylist()
