"""What the three series are, and how they differ in the stretch that is animated."""

from collections.abc import Iterator

from entempo_engine.analyses.replay.figures import keeps_times
from entempo_engine.analyses.time_words import TimeWords
from entempo_engine.reporting.charts import grouped
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.wording import count, model_name, percent, words


def findings(result: Source) -> Iterator[Finding]:
    summary, times = result.summary, TimeWords.of(result)
    yield Finding(
        "series",
        f"The data's {count(summary['data_events'], 'event')} stand beside "
        f"{summary['model_events']:,} drawn from {model_name(summary['model'])} and "
        f"{summary['null_events']:,} from its null, {model_name(summary['null'])}.",
        "The model's training times are copied from the data, so only its pairs test it."
        if keeps_times(result)
        else "",
    )
    series = grouped(result.rows("timeline"), "series")
    totals = {
        name: {key: sum(row[key] for row in rows) for key in ("events", *summary["motifs"])}
        for name, rows in series.items()
    }
    if len(totals) < 3 or not all(own["events"] for own in totals.values()):
        return
    motif = max(summary["motifs"], key=totals["data"].__getitem__)
    data, model, null = (
        percent(totals[name][motif] / totals[name]["events"]) for name in ("data", "model", "null")
    )
    if totals["data"][motif]:
        stretch = times.stretch(summary["animation_start"], summary["animation_end"])
        yield Finding(
            "animation",
            f"The animation runs {stretch}.",
            f"Its commonest motif is {words(motif)}, which {data} of the data's events complete "
            f"within {times.length(summary['delta'])}, against {model} of the model's and {null} "
            "of the null's.",
            "One draw of each is a picture, not a test.",
        )
