"""Which motifs exceed their null, and whether a model accounts for them."""

from collections.abc import Iterator

from entempo_engine.analyses.checks import backtest
from entempo_engine.analyses.time_words import TimeWords
from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.wording import count, listed, model_name, percent, words

_NAMED = 3


def findings(result: Source) -> Iterator[Finding]:
    summary, rates = result.summary, result.rows("rates")
    if summary["replicates"] < 2:
        yield Finding("no_verdict", "One replicate is too few to judge the motifs by.")
    else:
        yield from _against_null(rates, TimeWords.of(result).length(summary["delta"]))
        yield from _three_events(result.rows("three_events"))
    yield Finding("null", _null(result))
    if summary["model"] and summary["replicates"] > 1:
        yield from _against_model(result, rates)
    yield from backtest(result)


def _against_null(rates: list[Json], delta: str) -> Iterator[Finding]:
    def shares(rows: list[Json]) -> str:
        return listed(
            f"{words(row['motif'])} ({percent(row['observed'])} of events, against "
            f"{percent(row['null_mean'])})"
            for row in sorted(rows, key=lambda row: -abs(row["null_z"] or 0))
        )

    over, under = ([r for r in rates if r.get(f"{way}_represented")] for way in ("over", "under"))
    lead = f"Within {delta}, events are followed"
    if over:
        yield Finding("over_represented", f"{lead} more often than in the null by {shares(over)}.")
    if under:
        yield Finding(
            "under_represented", f"{lead} less often than in the null by {shares(under)}."
        )
    if all(row["over_represented"] is None for row in rates):
        yield Finding("no_verdict", "No two-event motif could be tested against this null.")
    elif not over:
        text = f"Within {delta}, no two-event motif is clearly commoner than in the null."
        yield Finding("no_excess", text)


def _three_events(rows: list[Json]) -> Iterator[Finding]:
    over, under = ([r for r in rows if r[f"{way}_represented"]] for way in ("over", "under"))
    if over or under:
        top = sorted(over, key=lambda row: row["null_mean"] - row["observed"])[:_NAMED]
        named = [f"{r['motif']} ({r['observed']:,} against {r['null_mean']:,.1f})" for r in top]
        yield Finding(
            "three_events",
            f"Among {len(rows)} three-event motifs, the data exceed the null for {len(over)} and "
            f"fall below it for {len(under)}.",
            f"The excess is largest for {listed(named)}." if named else "",
        )


def _null(result: Source) -> str:
    summary = result.summary
    null, drawn = summary["null"], count(summary["replicates"], "replicate")
    if isinstance(null, dict):
        return (
            f"The null is {drawn} of {model_name(null)}. It has no nights and no bursts, so those "
            "alone can exceed it."
        )
    both = "a time shuffle for motifs on one pair, and of a burst shuffle for the others"
    window = (
        summary["window"] and f", in windows of {TimeWords.of(result).length(summary['window'])}"
    )
    method = both if null == "auto" else f"the {words(null)}"
    return f"The null is {drawn} of {method}{window or ''}. It keeps {summary['keeps']}."


def _against_model(result: Source, rates: list[Json]) -> Iterator[Finding]:
    judged = [row for row in rates if row["reproduced"] is not None]
    missed = [
        f"{words(row['motif'])} ({percent(row['model_mean'])} against {percent(row['observed'])})"
        for row in judged
        if not row["reproduced"]
    ]
    own = [r for r in result.rows("forecast") if r["role"] == "model" and r["passed"] is not None]
    failed = [words(row["motif"]) for row in own if not row["passed"]]
    if not judged:
        return
    poor = 2 * len(missed) >= len(judged) or 2 * len(failed) >= max(len(own), 1)
    forecast = f"Its forecast of the test window holds for {len(own) - len(failed)} of {len(own)}"
    forecast += f", and fails for {listed(failed)}." if failed else "."
    yield Finding(
        "poor_model" if poor else "model",
        f"The model {model_name(result.summary['model'])} "
        f"{'accounts poorly for the motifs: it ' * poor}reproduces the rates of "
        f"{len(judged) - len(missed)} of {len(judged)}{' motifs' * (not poor)}.",
        f"It misses {listed(missed)}." if missed else "",
        forecast if own else "",
    )
