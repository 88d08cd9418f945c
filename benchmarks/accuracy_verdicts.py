"""How often default motif verdicts are raised on real times, with and without a motif to find."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import DATA, Row
from entempo_engine import analyse_motifs, read_events
from entempo_engine.progress import SILENT
from entempo_engine.subset import Subset
from tests.planted_motifs import independent_pairs, verdicts

RUNS, PLANTED_RUNS, MOST_EVENTS = 60, 3, 12_500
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
    raised = []
    for name, directed in FILES:
        whole = read_events(DATA / name, directed=directed, progress=SILENT).events
        events = Subset(max_events=MOST_EVENTS).apply(whole)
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
