"""How well motif excitation predicts and generates, on public data."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA, Row
from entempo_engine.compare import FitSettings, compare_models
from entempo_engine.model import Fit, ModelSpec
from entempo_engine.motifs.analysis import analyse_motifs
from entempo_engine.reading import read_events
from entempo_engine.simulation.simulator import Simulator

MOTIFS, REPLY = (ModelSpec("hawkes", "block", name) for name in ("motifs", "reply"))

# Files, training events, the score to reach, the aim, and re-runs of CHIP and MULCH.
SPLITS = {
    "Reality Mining": (["train_reality.csv", "test_reality.csv"], 1500, -3.58, -3.45, -4.83, -3.81),
    "Enron": (["train_enron.csv", "test_enron.csv"], 3000, -4.95, -4.80, -5.61, -5.12),
    "MID": (["MID.csv"], 4093, -3.27, -3.20, -3.67, -3.54),
}
FILES = {
    "CollegeMsg": "snap/CollegeMsg.txt.gz",
    "Copenhagen SMS": "copenhagen/sms.csv",
    "Dept3 e-mails": "snap/email-Eu-core-temporal-Dept3.txt.gz",
}


def run() -> Iterator[Row]:
    if DATA.is_dir():
        yield from published_splits()
        yield from real_files()


def published_splits() -> Iterator[Row]:
    for name, (files, n_train, least, aim, chip, mulch) in SPLITS.items():
        with tempfile.TemporaryDirectory() as folder:
            joined = Path(folder, "events.csv")
            joined.write_bytes(
                b"\n".join((DATA / "benchmarks" / f).read_bytes().strip() for f in files)
            )
            events = read_events(joined).events
        fit = compare_models(events, FitSettings(split={"events": n_train})).fit
        score, reply = (fit.model(s).test_loglik / fit.window.n_test for s in (MOTIFS, REPLY))
        detail = f"aim {aim}; re-runs of CHIP {chip}, MULCH {mulch}; replies {reply:.2f}"
        yield Row(f"{name}: test log-likelihood", score, "per event", None, least, detail)


def real_files() -> Iterator[Row]:
    for name, file in FILES.items():
        fit = compare_models(read_events(DATA / file).events).fit
        model, window = fit.model(MOTIFS), fit.window
        rival = max((m for m in fit.models if m is not model), key=lambda m: m.test_loglik)
        lead = (model.test_loglik - rival.test_loglik) / window.n_test
        detail = f"{model.test_loglik / window.n_test:.2f} per event; next is {rival.spec}"
        yield Row(f"{name}: lead in test log-likelihood", lead, "per event", None, 0, detail)

        simulator = Simulator.training(model, window)
        sizes = np.array([len(simulator.draw(0, r)) for r in range(100)]) / window.n_train
        detail = f"100 replicates, s.d. {sizes.std():.2f}"
        yield Row(
            f"{name}: simulated over observed events", sizes.mean(), "times", 1.2, 0.8, detail
        )

        own, reply, delta = forecast_errors(fit)
        detail = f"mean absolute error {own:.3f} against {reply:.3f}, delta {delta:g}"
        work = f"{name}: motif forecast error over the reply model's"
        yield Row(work, own / reply, "times", at_most=0.5, detail=detail)


def forecast_errors(fit: Fit) -> tuple[float, float, float]:
    """Each model's mean absolute error over the six motif rates of the test window, and delta."""
    report = analyse_motifs(fit, MOTIFS, also_forecast=[REPLY])
    rows = report.tables["forecast"].to_pylist()
    own, reply = (
        np.mean([abs(row["mean"] - row["observed"]) for row in rows if row["excitation"] == name])
        for name in ("motifs", "reply")
    )
    return own, reply, report.summary["delta"]
