"""The periods and the nodes that departed from their past."""

from collections.abc import Iterator

import pyarrow.compute as pc

from entempo_engine.analyses.time_words import TimeWords
from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.wording import count, number

_NAMED, _MOST_RANKED = 3, 10_000
_MEASURES = {"events": "event", "partners": "partner", "one_sided": "one-sided event"}


def findings(result: Source) -> Iterator[Finding]:
    summary, times = result.summary, TimeWords.of(result)
    periods = f"{count(summary['judged_periods'], 'period')} of {times.length(summary['period'])}"
    rhythm = "" if summary["rhythm"] == "none" else f" and its {summary['rhythm']} rhythm"
    if not summary["judged_periods"]:
        yield Finding("no_verdict", "No period has enough past to be judged.")
    elif found := summary["unusual_periods"]:
        yield Finding(
            "unusual_periods",
            f"Of {periods}, {found:,} departed from the log's past{rhythm}.",
            *(
                f"There {'was' if row['observed'] == 1 else 'were'} "
                f"{count(row['observed'], 'event')} {times.stretch(row['start'], row['end'])}, "
                f"against {number(row['expected'], 2)} expected."
                for row in _clearest(result, "periods")
            ),
        )
    else:
        yield Finding("usual_periods", f"None of {periods} departed from the log's past{rhythm}.")
    if found := summary["unusual_nodes"]:
        yield Finding(
            "unusual_nodes",
            f"A node departed from its usual share of a period in {count(found, 'case')}.",
            *(
                f"Node {row['node']} had {count(row['value'], _MEASURES[row['measure']])} "
                f"{times.stretch(row['start'], row['end'])}, when "
                f"{number(row['expected'], 2)} events were expected of it."
                for row in _clearest(result, "nodes")
            ),
        )
    elif summary["judged_node_periods"]:
        yield Finding("usual_nodes", "No node departed from its usual share of a period's events.")


def _clearest(result: Source, table: str) -> list[Json]:
    rows = result.rows(table, pc.field("unusual"), limit=_MOST_RANKED)
    return sorted(rows, key=lambda row: row["p_value"])[:_NAMED]
