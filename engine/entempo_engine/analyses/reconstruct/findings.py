"""How many ties lie behind the events, which they are, and how far the model holds."""

from collections.abc import Iterator

from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.findings import Finding
from entempo_engine.reporting.wording import count, listed, number, p_value, percent, words

_NAMED, _REJECTED = 3, 0.01
_CHECKS = {
    "pair_counts": "the pairs' numbers of events",
    "degrees": "the nodes' numbers of partners",
    "rescaled_times": "the timing of a pair's events",
}


def findings(result: Source) -> Iterator[Finding]:
    summary = result.summary
    if summary["expected_ties"] is None or not (summary["separated"] or summary.get("calibrated")):
        text = "No network could be recovered: the pairs do not fall into tied and untied ones."
        yield Finding("no_network", text)
    else:
        yield _network(summary)
        for code, table, lead in (
            ("likeliest_ties", "ties", "The most probable ties"),
            ("unseen_ties", "candidates", "The likeliest ties among pairs that never met"),
        ):
            # Both tables are in falling order, and may be long.
            if rows := [row for row in result.rows(table, limit=_NAMED) if row["probability"]]:
                named = (
                    f"{r['source']} with {r['target']} ({percent(r['probability'])})" for r in rows
                )
                yield Finding(code, f"{lead}: {listed(named)}.")
        if summary.get("auc") is not None:
            how = ", cross-validated," if summary.get("calibration") == "survey" else ""
            yield Finding(
                "accuracy", f"Against the known ties, the AUC{how} is {summary['auc']:.3f}."
            )
    checks = [row for row in result.rows("goodness_of_fit") if row["p_value"] is not None]
    if failed := [row for row in checks if row["p_value"] < _REJECTED]:
        named = (
            f"{_CHECKS.get(r['test'], words(r['test']))} ({p_value(r['p_value'])})" for r in failed
        )
        yield Finding(
            "poor_fit",
            f"The model of ties does not account for {listed(named)}.",
            "The probabilities are calibrated apart from it."
            if summary.get("calibrated")
            else "Trust the order of the pairs more than their probabilities.",
        )


def _network(summary: Json) -> Finding:
    ties, possible = summary["expected_ties"], summary.get("possible_pairs")
    share = f", or {percent(ties / possible)} of all pairs" if possible else ""
    tied, untied = summary["rate_tied"], summary["rate_untied"]
    return Finding(
        "network",
        f"The {count(summary['nodes'], 'node')} are expected to have "
        f"{count(round(ties), 'tie')}{share}.",
        f"{count(summary['pairs'], 'pair')} met, and {summary['ties_above_threshold']:,} pairs are "
        f"tied with a probability above {number(summary['threshold'])}.",
        f"A tied pair meets {number(tied / untied, 2)} times as often as an untied one."
        if tied and untied and tied / untied < 1e6
        else "",
        summary.get("meaning") or "",
    )
