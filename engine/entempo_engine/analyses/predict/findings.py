"""How many events are to come and between whom, and how such forecasts fared."""

from collections.abc import Iterator

from entempo_engine.analyses.checks import backtest
from entempo_engine.analyses.time_words import TimeWords
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.wording import count, listed, model_name, number, percent

_NAMED = 3


def findings(result: Source) -> Iterator[Finding]:
    summary, times = result.summary, TimeWords.of(result)
    lower, upper, observed = summary.get("lower"), summary.get("upper"), summary["observed_events"]
    learned = summary.get("method") == "learned"
    source = "The data's own past" if learned else f"The model {model_name(summary['model'])}"
    expected = count(summary["expected_events"], "event", digits=2)
    whose = " of the chosen nodes" if result.settings.get("nodes") else ""
    interval, outcome = "", "" if observed is None else f"In fact there were {observed:,}."
    if upper is not None:
        interval = f" ({percent(summary['level'])} interval: {lower:,} to {upper:,})"
        if observed is not None and not lower <= observed <= upper:
            outcome = f"In fact there were {observed:,}, outside that interval."
    yield Finding(
        "forecast",
        f"{source} suggests {expected}{whose}{interval} in "
        f"the {times.length(summary['horizon'])} "
        f"{times.stretch(summary['start_time'], summary['end_time'])}.",
        outcome,
    )
    yield from backtest(result)
    link = "to" if summary.get("directed") else "with"
    key = "probability" if result.has("pairs", "probability") else "expected_events"
    if pairs := [row for row in result.rows("pairs", largest=key, limit=_NAMED) if row[key]]:
        named = listed(
            f"{row['source']} {link} {row['target']} "
            f"({percent(row[key]) if key == 'probability' else number(row[key], 2)})"
            for row in pairs
        )
        lead = (
            "The likeliest pairs" if key == "probability" else "The pairs with most expected events"
        )
        yield Finding("likeliest_pairs", f"{lead}: {named}.")
    for row in result.rows("surprises", limit=1):
        yield Finding(
            "surprise",
            f"The test event that {model_name(summary['model'])} expected least was "
            f"{row['source']} {link} {row['target']}, {times.instant(row['time'])}.",
        )
