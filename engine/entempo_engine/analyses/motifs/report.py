"""A motif analysis as a summary, tables and notices."""

from dataclasses import asdict
from typing import Any

import pyarrow as pa

from entempo_engine.analyses.motifs import curves, verdicts
from entempo_engine.analyses.motifs.notices import motif_notices
from entempo_engine.analyses.motifs.study import MotifStudy
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import Report
from entempo_engine.surrogates.ensemble import Totals
from entempo_engine.surrogates.simulation.backtest import with_backtest


def motif_report(study: MotifStudy, progress: Progress, totals: Totals) -> Report:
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
        "replicates": study.replicates,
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
    report = Report(summary, tables, tuple(motif_notices(study, totals)))
    if models and models.forecasts:
        return with_backtest(report, models.fit, models.model, window.end, progress.part(1.0, 1.0))
    return report


def _motifs_with(table: pa.Table, verdict: str) -> list[str]:
    return table["motif"].filter(table[verdict]).to_pylist()
