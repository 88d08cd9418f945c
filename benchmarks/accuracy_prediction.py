"""How well motif excitation predicts and generates, on public data."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Row
from benchmarks.planted_messages import Together, planted_messages
from benchmarks.planted_motifs import planted
from entempo_engine.analyses.fit import compare_models
from entempo_engine.analyses.motifs import analyse_motifs
from entempo_engine.analyses.simulate import simulate
from entempo_engine.events import Events
from entempo_engine.events.motif_names import BROADCAST, CHAIN
from entempo_engine.models import Fit, ModelSpec
from entempo_engine.reading import read_events

MOTIFS, REPLY = (ModelSpec("hawkes", "block", name) for name in ("motifs", "reply"))

# Files, training events, the score to reach, the aim, and re-runs of CHIP and MULCH.
SPLITS = {
    "Reality Mining": (["train_reality.csv", "test_reality.csv"], 1500, -3.50, -3.45, -4.83, -3.81),
    "Enron": (["train_enron.csv", "test_enron.csv"], 3000, -4.65, -4.55, -5.61, -5.12),
    "MID": (["MID.csv"], 4093, -3.27, -3.22, -3.67, -3.54),
}
FILES = {
    "Hospital": "sociopatterns/hospital_lyon_contacts.dat.gz",
    "CollegeMsg": "snap/CollegeMsg.txt.gz",
    "Copenhagen SMS": "copenhagen/sms.csv",
    "Dept3 e-mails": "snap/email-Eu-core-temporal-Dept3.txt.gz",
}
# Each motif's follow-ups, and their decay. A slow delay is a 24th of the training window.
PLANTED = {
    "quick repetition, reciprocity and broadcast": ([0.15, 0.25, 0.1, 0, 0, 0], 3.0),
    "quick convergence and both chains": ([0, 0, 0, 0.2, 0.2, 0.1], 3.0),
    "slow chains": ([0, 0, 0, 0, 0.5, 0], 0.01),
    "slow broadcasts": ([0, 0, 0.5, 0, 0, 0], 0.01),
}
# Follow-ups, their decay, and how events come together, four at a time on average.
TOGETHER: dict[str, tuple[list[float], float, Together]] = {
    "quick follow-ups in messages to several people": (
        [0.15, 0.25, 0.1, 0, 0, 0],
        3.0,
        "recipients",
    ),
    "quick follow-ups in duplicated rows": ([0.15, 0.25, 0.1, 0, 0, 0], 3.0, "duplicates"),
    "quick follow-ups in undirected meetings": ([0.3, 0.2], 3.0, "meetings"),
    "slow broadcasts in messages to several people": ([0, 0, 0.5, 0, 0, 0], 0.01, "recipients"),
    "slow chains in messages to several people": ([0, 0, 0, 0, 0.5, 0], 0.01, "recipients"),
}
DATASETS = 100
ALONE = {"time_layers": ["hawkes"], "mark_layers": ["block"], "excitations": ["motifs"]}


def run() -> Iterator[Row]:
    yield from planted_follow_ups()
    yield from large_logs()
    if DATA.is_dir():
        yield from published_splits()
        yield from real_files()


def planted_follow_ups() -> Iterator[Row]:
    seeds = range(DATASETS)
    for name, (rho, beta) in PLANTED.items():
        logs = (planted(np.array(rho)[:, None], [beta], seed, 3000) for seed in seeds)
        yield from _coverage(name, np.array(rho), logs)
    for name, (rho, beta, together) in TOGETHER.items():
        logs = (planted_messages(rho, beta, seed, 3000, 80, 4, together) for seed in seeds)
        yield from _coverage(name, np.array(rho), logs)


def _coverage(name: str, truth: np.ndarray, logs: Iterator[Events]) -> Iterator[Row]:
    tables = [compare_models(events, **ALONE).to_pandas("follow_ups") for events in logs]
    found, error = (np.array([t[c] for t in tables]) for c in ("mean_follow_ups", "std_error"))
    covered = (abs(found - truth) <= 1.96 * error)[:, truth > 0].mean()
    detail = f"{truth[truth > 0]} came out at {found.mean(axis=0)[truth > 0].round(3)}"
    yield Row(f"Planted {name}: 95% intervals", covered, "cover", None, 0.85, detail)
    if (absent := found[:, truth == 0]).size:
        detail = f"at most {absent.max():.3f}"
        yield Row("the same: absent motifs", absent.mean(), "follow-ups", 0.01, detail=detail)


def large_logs() -> Iterator[Row]:
    """Slow follow-ups, 0.5 for each event. A log has about twice its span in events."""
    for span, nodes in product([80_000, 400_000], [500, 3000, 30_000]):
        for name, motif in ("chains", CHAIN), ("broadcasts", BROADCAST):
            events = planted_messages(0.5 * np.eye(6)[motif], 30 / span, 0, span, nodes)
            table = compare_models(events, **ALONE).to_pandas("follow_ups")
            found, error = table["mean_follow_ups"], table["std_error"][motif]
            work = f"Planted slow {name}, {len(events):,} events among {nodes:,} nodes"
            detail = f"standard error {error:.3f}; other motifs {found.sum() - found[motif]:.3f}"
            yield Row(work, found[motif], "follow-ups", 0.55, 0.45, detail)


def published_splits() -> Iterator[Row]:
    for name, (files, n_train, least, aim, chip, mulch) in SPLITS.items():
        with tempfile.TemporaryDirectory() as folder:
            joined = Path(folder, "events.csv")
            joined.write_bytes(
                b"\n".join((DATA / "benchmarks" / f).read_bytes().strip() for f in files)
            )
            events = read_events(joined)
        fit = compare_models(events, split={"events": n_train}).fit
        score, reply = (fit.model(s).test_loglik / fit.window.n_test for s in (MOTIFS, REPLY))
        detail = f"aim {aim}; re-runs of CHIP {chip}, MULCH {mulch}; replies {reply:.2f}"
        yield Row(f"{name}: test log-likelihood", score, "per event", None, least, detail)


def real_files() -> Iterator[Row]:
    for name, file in FILES.items():
        fit = compare_models(read_events(DATA / file, directed=name != "Hospital", slot="none")).fit
        model, window = fit.model(MOTIFS), fit.window
        rival = max((m for m in fit.models if m is not model), key=lambda m: m.test_loglik)
        lead = (model.test_loglik - rival.test_loglik) / window.n_test
        detail = f"{model.test_loglik / window.n_test:.2f} per event; next is {rival.spec}"
        yield Row(f"{name}: lead in test log-likelihood", lead, "per event", None, 0, detail)

        yield from surrogates(name, fit)
        if not window.events.directed:
            continue
        own, reply, delta = forecast_errors(fit)
        detail = f"mean absolute error {own:.3f} against {reply:.3f}, delta {delta:g}"
        work = f"{name}: motif forecast error over the reply model's"
        yield Row(work, own / reply, "times", at_most=0.5, detail=detail)


def surrogates(name: str, fit: Fit) -> Iterator[Row]:
    """Every statistic with the data's times, and those of the rhythm with the model's."""
    limits = {"events": (1.3, 0.7), "quiet_hours_share": (1.5, None)}
    for times in "observed", "model":
        for row in simulate(fit, times=times, replicates=20).tables["realism"].to_pylist():
            statistic, observed = row["statistic"], row["observed"]
            if observed and (times == "observed" or statistic in limits):
                bounds = (1.25, 0.75) if times == "observed" else limits[statistic]
                detail = f"{observed:.4g} in the data; {row['lower']:.4g} to {row['upper']:.4g}"
                work = f"{name}, {times} times: {statistic}"
                yield Row(work, row["mean"] / observed, "times the data's", *bounds, detail)


def forecast_errors(fit: Fit) -> tuple[float, float, float]:
    """Each model's mean absolute error over the six motif rates of the test window, and delta."""
    report = analyse_motifs(fit, MOTIFS, also_forecast=[REPLY])
    rows = report.tables["forecast"].to_pylist()
    own, reply = (
        np.mean([abs(row["mean"] - row["observed"]) for row in rows if row["excitation"] == name])
        for name in ("motifs", "reply")
    )
    return own, reply, report.summary["delta"]
