"""What was simulated, and how far it can stand in for the data."""

from collections.abc import Iterator

from entempo_engine.analyses.checks import backtest, realism
from entempo_engine.analyses.time_words import TimeWords
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.wording import count, model_name

_COPIED = {
    "observed": "The times are the data's own, and the model chose only the pairs.",
    "observed_senders": "The times and senders are the data's own, and the model chose only the "
    "receivers.",
}


def findings(result: Source) -> Iterator[Finding]:
    summary = result.summary
    replicates, observed = summary["replicates"], summary["observed_events"]
    window = "the training window" if summary["window"] == "train" else "a forecast"
    size = f"{'It has' if replicates == 1 else 'On average they have'} "
    size += count(round(summary["mean_events"]), "event")
    copied = _COPIED.get(summary.get("times", ""), "")
    yield Finding(
        "simulation",
        f"The model {model_name(summary['model'])} drew {count(replicates, 'replicate')} of "
        f"{window}, {TimeWords.of(result).stretch(summary['start'], summary['end'])}.",
        f"{size}." if observed is None or copied else f"{size}, against {observed:,} in the data.",
        copied,
    )
    yield from realism(result, "replicate", "poor_surrogates")
    yield from backtest(result)
