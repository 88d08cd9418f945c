"""How well hidden ties are recovered.

`python -m benchmarks.accuracy_ties [planted] [surveys] [halves] [walks]` prints the tables of
docs/ties.md.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.stats import spearmanr

from benchmarks.harness import DATA, Row
from benchmarks.planted import Scenario
from entempo_engine.analyses.reconstruct import reconstruct
from entempo_engine.events import Events
from entempo_engine.events.contacts import in_slots
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.proximity import CountMatrix, Solved, Walked
from entempo_engine.models.ties.scoring import Scores
from entempo_engine.progress import SILENT
from entempo_engine.reading import read_events

SETTINGS = {
    "default": {},
    "`calibration: none`": {"calibration": "none"},
    "`block`, `none`": {"prior": "block", "calibration": "none"},
    "`gilbert`, `none`": {"prior": "gilbert", "calibration": "none"},
}
PLANTED: dict[str, tuple[Callable[[int], Scenario], int]] = {
    "steady rates": (lambda _: Scenario(), 3),
    "no blocks": (lambda _: Scenario(blocks=1, p_within=0.05), 3),
    "short record": (lambda _: Scenario(meetings=(0.05, 1.5)), 3),
    "uneven pairs": (lambda _: Scenario(meetings=(0.3, 8), shape=(0.5, 1.5)), 3),
    "uneven nodes": (lambda _: Scenario(meetings=(0.2, 8), activity=0.6), 3),
    "long bursts": (lambda _: Scenario(eta=(0.7, 0.7)), 3),
    **{
        f"lifelike {kind}": (partial(Scenario.lifelike, kind), 10)
        for kind in ("meetings", "messages", "contacts")
    },
}
LOGS = {
    "high school": "sociopatterns/HighSchool2013_proximity_net.csv.gz",
    "hospital": "sociopatterns/hospital_lyon_contacts.dat.gz",
    "workplace": "sociopatterns/workplace_InVS_tij.dat.zip",
    "baboons": "sociopatterns/baboons_obs_data.txt.gz",
    "classroom": "other/cls33_10_16_96_edges.tsv",
    "SMS": "copenhagen/sms.csv",
    "CollegeMsg": "snap/CollegeMsg.txt.gz",
    "Eu-core": "snap/email-Eu-core-temporal.txt.gz",
    "Dept3": "snap/email-Eu-core-temporal-Dept3.txt.gz",
    "factory mail": "konect/out.radoslaw_email_email",
    "Enron": "netrepo/ia-enron-employees.edges",
    "DNC": "netrepo/email-dnc.edges",
    "Wikipedia": "other/wikipedia.csv.gz",
    "MathOverflow": "snap/sx-mathoverflow.txt.gz",
}
SURVEYS = {
    "high school": DATA / "sociopatterns/HighSchool2013_friendship_network.csv.gz",
    "SMS": DATA / "copenhagen/fb_friends.csv",
}
SURVEY_SPLITS = 10

find_ties = partial(reconstruct, progress=SILENT)


def run() -> Iterator[Row]:
    if not DATA.is_dir():
        return
    school, sms = (find_ties(_log(name)).score(file) for name, file in SURVEYS.items())
    yield Row("default ties against reported friendship", school.auc, "AUC", at_least=0.952)
    yield Row("the same", school.brier, "Brier", at_most=0.029)
    brier = np.mean([each.brier for each in _on_the_unsurveyed("high school")])
    yield Row("the same from a survey of half, on the rest", brier, "Brier", at_most=0.024)
    yield Row("default ties in SMS against Facebook friends", sms.auc, "AUC", at_least=0.72)


def contradictions(events: Events, **settings: str) -> list[tuple[int, int]]:
    """For each interleaved half, how many of its pairs above 0.9 are below 0.1 in the other, and
    of how many. A pair with a node that the other half lacks has no probability there."""
    events = in_slots(events)
    odd = np.searchsorted(events.time, events.time) * 8 // len(events) % 2 == 1
    halves, counts = (events.select(odd), events.select(~odd)), []
    for one, other in (halves, halves[::-1]):
        sure = list(find_ties(one, **settings).graph(0.9).edges)
        there = find_ties(other, pairs=sure, **settings).asked["probability"].to_numpy()
        counts.append((int((there < 0.1).sum()), len(there)))
    return counts


def _log(name: str) -> Events:
    return read_events(DATA / LOGS[name], progress=SILENT)


def _on_the_unsurveyed(name: str) -> list[Scores]:
    """Learn from the pairs within a random half of the survey's nodes, and score all others."""
    events = _log(name)
    ties = np.loadtxt(SURVEYS[name], int, delimiter="," if name == "SMS" else None).astype(str)
    nodes = np.intersect1d(ties, events.labels.astype(str))
    pairs = nodes[np.column_stack(np.triu_indices(len(nodes), 1))]
    listed = set(map(frozenset, ties))
    tied, scores = np.array([frozenset(pair) in listed for pair in pairs]), []
    for seed in range(SURVEY_SPLITS):
        half = np.random.default_rng(seed).permutation(nodes)[: len(nodes) // 2]
        asked = np.isin(pairs, half).all(1)
        known = {"known_ties": pairs[asked & tied], "known_non_ties": pairs[asked & ~tied]}
        result = find_ties(events, calibration="survey", **known)
        scores.append(result.score(pairs[~asked & tied], pairs[~asked & ~tied]))
    return scores


def _cell(scores: list[Scores]) -> str:
    """Mean AUC, Brier score and log loss."""
    means = np.mean([(each.auc, each.brier, each.log_loss) for each in scores], axis=0)
    return "{:.3f}, {:.4f}, {:.2f}".format(*means)


def _table(heads: list[str], rows: Iterator[list[str]]) -> None:
    print("\n|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def _planted() -> Iterator[list[str]]:
    for name, (scenario, draws) in PLANTED.items():
        drawn = [scenario(seed).draw(seed) for seed in range(draws)]
        scores = [
            [find_ties(x.events, **settings).score(x.pairs[x.tied]) for x in drawn]
            for settings in SETTINGS.values()
        ]
        yield [name, *map(_cell, scores)]


def _surveys() -> Iterator[list[str]]:
    for name, file in SURVEYS.items():
        scores = [[find_ties(_log(name), **settings).score(file)] for settings in SETTINGS.values()]
        yield [name, *map(_cell, [*scores, _on_the_unsurveyed(name)])]


def _halves() -> Iterator[list[str]]:
    for name in LOGS:
        counts = [contradictions(_log(name), calibration=x) for x in ("halves", "none")]
        yield [name, *(", ".join(f"{a:,} of {b:,}" for a, b in each) for each in counts)]


def _walks() -> Iterator[list[str]]:
    """The error in log(proximity + 0.001 / N), for pairs that met and for random silent ones."""
    for name in ("CollegeMsg", "Eu-core", "DNC", "Wikipedia"):
        histories, row = Histories.of(_log(name)), [name]
        graph, everyone = CountMatrix(histories), np.ones(histories.events.n_nodes, bool)
        silent = histories.possible.sample(
            everyone, histories.pairs.keys, 20_000, np.random.default_rng(0)
        )
        pairs, met = histories.met + silent, len(histories.pairs)
        exact, walked = (
            np.log(method(graph).of(pairs.lower, pairs.higher, SILENT)[0] + 0.001 / len(everyone))
            for method in (Solved, Walked)
        )
        for error in np.split(np.abs(walked - exact), [met]):
            row.append("{:.2f}, {:.2f}".format(*np.quantile(error, [0.5, 0.9])))
        yield [*row, f"{spearmanr(exact, walked).statistic:.3f}"]


TABLES = {
    "planted": (["data", *SETTINGS], _planted),
    "surveys": (["data", *SETTINGS, "`survey` of half, on the rest"], _surveys),
    "halves": (["log", "default", "`calibration: none`"], _halves),
    "walks": (["log", "pairs that met", "silent pairs", "rank correlation"], _walks),
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or TABLES:
        _table(TABLES[chosen][0], TABLES[chosen][1]())
