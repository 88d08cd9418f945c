"""Whether effects' intervals cover, what sampling changes, and how well partners are ranked."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import DATA, Row
from entempo_engine import Events, Subset, fit_effects, read_events, recommend
from entempo_engine.effects.design import USUAL_CONTROLS
from entempo_engine.effects.history import History
from entempo_engine.effects.memory import Memory
from entempo_engine.effects.names import USUAL
from entempo_engine.effects.recommender import choices, fit_weights, rank_choices
from entempo_engine.effects.study import Study
from entempo_engine.progress import SILENT
from tests.naive.effects import simulate

EFFECTS = ["inertia", "reciprocity", "ab_ba", "same:group"]
TRUTH = np.array([-3.0, 0.5, 0.3, 3.5, 0.7])
GROUP = np.arange(24) % 3
LOGS = {
    "other/wikipedia.csv.gz": 0.827,
    "snap/CollegeMsg.txt.gz": 0.652,
    "snap/email-Eu-core-temporal-Dept3.txt.gz": 0.558,
}
SAMPLED = {
    "Dept3": "snap/email-Eu-core-temporal-Dept3.txt.gz",
    "Copenhagen SMS": "copenhagen/sms.csv",
    "CollegeMsg": "snap/CollegeMsg.txt.gz",
}


def run() -> Iterator[Row]:
    yield from coverage()
    yield on_random_partners()
    if DATA.exists():
        yield from sampling()
        yield from coin_tosses()
        yield from ranking()


def coverage(runs: int = 120) -> Iterator[Row]:
    logs = [
        Events.from_arrays(*simulate(TRUTH, GROUP, 500, np.random.default_rng(seed)))
        for seed in range(runs)
    ]
    study = {"attributes": {"group": dict(enumerate(GROUP))}, "subset": {"start": 0}}
    study |= {"silent_nodes": True, "statistics_rows": 0, "progress": SILENT}
    for timing, choice in ("order", "pair"), ("order", "receiver"), ("exact", "pair"):
        for controls in (None, 5):
            covered = []
            for seed, events in enumerate(logs):
                model = {"timing": timing, "choice": choice, "controls": controls, "seed": seed}
                found = fit_effects(events, EFFECTS, **model, **study).to_pandas()
                truth = TRUTH[-len(found) :]
                covered += list((found.lower < truth) & (truth < found.upper))
            work = f"95% intervals: {timing}, {choice}, {controls or 'all'} non-events"
            yield Row(work, 100 * np.mean(covered), "% cover", 97, 93, f"{len(covered)} intervals")


def sampling() -> Iterator[Row]:
    """No model is true of real data, so a sample of non-events need not aim at the same values."""
    for name, file in SAMPLED.items():
        events, counts = read_events(DATA / file).events.first(20_000), (USUAL_CONTROLS, 5)
        fits = (fit_effects(events, controls=c, progress=SILENT) for c in ("all", *counts))
        exact, *sampled = (fit.to_pandas() for fit in fits)
        for controls, found in zip(counts, sampled, strict=True):
            gap, wider = (found.estimate - exact.estimate).abs(), found.std_error / exact.std_error
            detail = f"{(gap / found.std_error).max():.1f} errors, {wider.median():.2f}x as wide"
            work = f"{name}: {controls} non-events against all"
            yield Row(work, gap.max(), "apart at most", detail=detail)


def coin_tosses(runs: int = 40) -> Iterator[Row]:
    """Beside the usual effects, an attribute that was drawn at random."""
    for name, file in SAMPLED.items():
        events, tables = read_events(DATA / file).events.first(6000), []
        effects = ["same:coin", "sender:coin", *USUAL["directed"].split()]
        for seed in range(runs):
            coin = np.random.default_rng(seed).integers(2, size=events.n_nodes)
            settings = {"attributes": {"coin": dict(zip(events.labels, coin, strict=True))}}
            settings |= {"controls": 50, "statistics_rows": 0, "progress": SILENT}
            tables.append(fit_effects(events, effects, **settings).to_pandas()[:2])
        plain, clustered = (
            100 * np.mean([t[p] <= 0.05 for t in tables]) for p in ("p_value", "clustered_p_value")
        )
        work = f"{name}: coin tosses found significant, clustered by node"
        yield Row(work, clustered, "%", detail=f"{plain:.0f}% by the information")


def ranking() -> Iterator[Row]:
    for name, least in LOGS.items():
        events = read_events(DATA / name)
        summary = recommend(events, top=1, progress=SILENT).summary
        memory = Memory(
            History.of(Study.of(events, Subset())),
            events.count_until(events.time[int(0.7 * len(events)) - 1]),
        )
        theta = fit_weights(memory, np.random.default_rng(0), SILENT)
        test = choices(memory.history, summary["train_events"], len(events))
        strict = np.mean(1 / rank_choices(memory, theta, test, SILENT)[0])
        detail = f"trained on 70%: {strict:.4f}; latest partner first: {summary['recency_mrr']:.4f}"
        yield Row(f"`recommend`, {name}", summary["mrr"], "MRR", at_least=least, detail=detail)


def on_random_partners(count: int = 20_000, nodes: int = 200) -> Row:
    """Every event comes with a duplicate and a reply in its own instant, as bait for a leak."""
    rng = np.random.default_rng(0)
    source, time = rng.integers(nodes, size=count), rng.integers(count, size=count)
    target = (source + rng.integers(1, nodes, count)) % nodes
    ends = np.hstack([[source, target], [source, target], [target, source]])
    summary = recommend(Events.from_arrays(*ends, np.tile(time, 3)), progress=SILENT).summary
    ratio, detail = summary["mrr"] / summary["chance_mrr"], f"MRR {summary['mrr']:.4f}"
    return Row("`recommend`, random partners", ratio, "times chance", at_most=1.15, detail=detail)
