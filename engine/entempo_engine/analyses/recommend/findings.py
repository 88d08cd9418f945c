"""How well next partners are foreseen, against the plainest rules, and the surest of them."""

from collections.abc import Iterator

import pyarrow.compute as pc

from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.wording import count, listed, percent

_NAMED = 3


def findings(result: Source) -> Iterator[Finding]:
    if result.summary["mrr"] is None:
        yield Finding("untested", "No event was held out, so these partners are untested.")
    else:
        yield _accuracy(result.summary)
    for code, lead, where in (
        ("likeliest_partners", "The surest next partners", None),
        ("new_partners", "The likeliest partners who have never met", pc.field("new_pair")),
    ):
        if rows := result.rows("partners", where, largest="probability", limit=_NAMED):
            named = (f"{r['partner']} for {r['node']} ({percent(r['probability'])})" for r in rows)
            yield Finding(code, f"{lead}: {listed(named)}.")


def _accuracy(summary: Json) -> Finding:
    mrr, recency, chance = (summary[name] for name in ("mrr", "recency_mrr", "chance_mrr"))
    margin = 2 * summary["gain_std_error"]
    if mrr <= chance + margin:
        code, verdict = "poor_recommendations", "no better than chance"
    elif mrr < recency - margin:
        code, verdict = "poor_recommendations", "worse than by putting the latest partner first"
    else:
        than = "better than" if mrr > recency + margin else "about as well as"
        code, verdict = "accuracy", f"{than} by putting the latest partner first"
    return Finding(
        code,
        f"Next partners are foreseen {verdict}.",
        f"Of {count(summary['ranked_events'], 'test event')}, the true one was ranked first in "
        f"{percent(summary['top_1'])} and among the first ten in {percent(summary['top_10'])}.",
        f"The mean reciprocal rank is {mrr:.3f}, against {recency:.3f} for the latest partner and "
        f"{chance:.3f} by chance.",
    )
