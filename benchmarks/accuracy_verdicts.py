"""How often default motif verdicts are raised on real times, with and without a motif to find."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import DATA, Row
from entempo_engine import Events, analyse_motifs, read_events
from entempo_engine.events.subset import Subset
from entempo_engine.progress import SILENT
from tests.planted_motifs import conversations, independent_pairs, third_node_verdicts, verdicts

RUNS, PLANTED_RUNS, CONVERSATION_RUNS, MOST_EVENTS = 30, 3, 10, 12_500
FILES = [
    ("snap/CollegeMsg.txt.gz", True),
    ("copenhagen/sms.csv", True),
    ("snap/email-Eu-core-temporal-Dept3.txt.gz", True),
    ("konect/out.radoslaw_email_email", True),
    ("sociopatterns/baboons_obs_data.txt.gz", True),
    ("sociopatterns/hospital_lyon_contacts.dat.gz", False),
    ("sociopatterns/HighSchool2013_proximity_net.csv.gz", True),
]


def run() -> Iterator[Row]:
    yield from independent()
    yield from third_nodes()


def _opening(name: str, directed: bool) -> Events:
    whole = read_events(DATA / name, directed=directed, slot="none", progress=SILENT)
    return Subset(max_events=MOST_EVENTS).apply(whole)


def third_nodes() -> Iterator[Row]:
    """Replies and repeats in three events of ten, alone or among messages to several people."""
    raised = []
    for name, directed in FILES[:4] + FILES[5:6]:
        events, before = _opening(name, directed), len(raised)
        for audience in (0.0, 0.3)[: 1 + directed]:
            logs = (conversations(events, s, audience=audience) for s in range(CONVERSATION_RUNS))
            raised += [
                bool(third_node_verdicts(analyse_motifs(log, progress=SILENT))) for log in logs
            ]
        work = f"replies and repeats: runs with a third-node verdict, {name}"
        yield Row(work, sum(raised[before:]), f"of {len(raised) - before}")
        logs = (conversations(events, seed, chains=0.05) for seed in range(PLANTED_RUNS))
        found = [analyse_motifs(log, progress=SILENT).summary["over_represented"] for log in logs]
        chain = "chain" if directed else "shared_node"
        yield Row(
            "the same: chains planted in 5%", sum(chain in f for f in found), f"of {len(found)}"
        )
    yield Row("runs with a third-node verdict, all files", 100 * np.mean(raised), "%", at_most=5)


def independent() -> Iterator[Row]:
    raised = []
    for name, directed in FILES:
        events = _opening(name, directed)
        reports = (
            analyse_motifs(independent_pairs(events, seed), seed=seed, progress=SILENT)
            for seed in range(RUNS)
        )
        raised += [bool(verdicts(report)) for report in reports]
        found = [
            motif
            in analyse_motifs(independent_pairs(events, seed, motif), progress=SILENT).summary[
                "over_represented"
            ]
            for motif in ("repetition", "reciprocity", "broadcast")[: 3 if directed else 1]
            for seed in range(PLANTED_RUNS)
        ]
        detail = f"{len(events):,} events, {np.mean(np.diff(events.time) == 0):.0%} tied"
        work = f"runs with any verdict, {name}"
        yield Row(work, sum(raised[-RUNS:]), f"of {RUNS}", detail=detail)
        yield Row("the same: a motif planted in a tenth of events", sum(found), f"of {len(found)}")
    yield Row("runs with any verdict, all files", 100 * np.mean(raised), "%", at_most=5)
