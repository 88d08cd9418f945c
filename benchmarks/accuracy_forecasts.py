"""A rolling-origin study of `predict` on public logs, and what `unusual` flags."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

import entempo_engine as en
from benchmarks.harness import DATA, Row
from entempo_engine.progress import SILENT
from tests.generated_logs import dated, stationary

ORIGINS = 0.5, 0.6, 0.7, 0.8, 0.9
TOP, CALIBRATED = 100, 1000
CHANCES = 0.0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95, 1.0
# A forecast needs some fit, but takes only its events.
LEAST_FIT = {"time_layers": ["poisson"], "mark_layers": ["uniform"], "excitations": ["none"]}

# Files, reading options, and subsets that leave out a stop in recording and stray early dates.
_RECORDED, _CONTACTS = {"end": 45_500_000}, {"directed": False, "slot": "none"}
LOGS = {
    "CollegeMsg": ("snap/CollegeMsg.txt.gz", {}, {}),
    "Eu-core e-mails": ("snap/email-Eu-core-temporal.txt.gz", {}, _RECORDED),
    "Dept3 e-mails": ("snap/email-Eu-core-temporal-Dept3.txt.gz", {}, _RECORDED),
    "MathOverflow": ("snap/sx-mathoverflow.txt.gz", {}, {}),
    "Bitcoin OTC": ("snap/soc-sign-bitcoinotc.csv.gz", {}, {}),
    "Manufacturing e-mails": ("konect/out.radoslaw_email_email", {}, {}),
    "Enron": ("netrepo/ia-enron-employees.edges", {}, {}),
    "DNC e-mails": ("netrepo/email-dnc.edges", {}, {"start": "2016-04-23"}),
    "Copenhagen SMS": ("copenhagen/sms.csv", {}, {}),
    "Wikipedia edits": ("other/wikipedia.csv.gz", {}, {}),
    "Hospital": ("sociopatterns/hospital_lyon_contacts.dat.gz", _CONTACTS, {}),
    "High school": ("sociopatterns/HighSchool2013_proximity_net.csv.gz", _CONTACTS, {}),
    "Workplace": ("sociopatterns/workplace_InVS_tij.dat.zip", _CONTACTS, {}),
}


@dataclass(frozen=True)
class Case:
    """One forecast. Precisions are NaN if nothing happened. `chances` and `met` are by pair."""

    observed: int
    expected: float
    lower: int
    upper: int
    last_period: int
    precision: float
    rival_precision: float
    chances: np.ndarray
    met: np.ndarray


def run() -> Iterator[Row]:
    if DATA.is_dir():
        logs = {name: _read(*how) for name, how in LOGS.items()}
        yield from study(logs)
        yield from planted_bursts(logs["Copenhagen SMS"])
    yield from false_alarms()


def _read(file: str, options: dict, subset: dict) -> en.Events:
    """With no pause yet, which a forecast from an earlier origin could not know."""
    return en.Subset(**subset, max_silence="none").apply(en.read_events(DATA / file, **options))


def forecast(events: en.Events, origin: float) -> Case:
    """Only the past is fitted: the forecast starts at its last event, and knows its nodes alone."""
    past, horizon = events.select(events.time <= origin * events.span), events.span / 20
    fit = en.compare_models(past, progress=SILENT, **LEAST_FIT)
    report = en.predict(fit, horizon=horizon, top=CALIBRATED, progress=SILENT)
    coming = slice(len(past), events.count_until(past.span + horizon))
    meeting = set(
        zip(*(events.labels[e[coming]] for e in (events.source, events.target)), strict=True)
    )

    def meet(source: np.ndarray, target: np.ndarray) -> np.ndarray:
        return np.array([pair in meeting for pair in zip(source, target, strict=True)])

    pairs = report.to_pandas("pairs").sort_values("probability", ascending=False, kind="stable")
    met = meet(pairs.source.to_numpy(), pairs.target.to_numpy())
    decayed = np.bincount(past.pairs.of_event, np.exp2((past.time - past.span) / horizon))
    best = np.argsort(-decayed, kind="stable")[:TOP]
    rival = meet(past.labels[past.pairs.source[best]], past.labels[past.pairs.target[best]])
    return Case(
        coming.stop - coming.start,
        *(report.summary[name] for name in ("expected_events", "lower", "upper")),
        len(past) - past.count_until(past.span - horizon),
        *(hits[:TOP].sum() / TOP if meeting else np.nan for hits in (met, rival)),
        pairs.probability.to_numpy(),
        met,
    )


def study(logs: dict[str, en.Events]) -> Iterator[Row]:
    cases = []
    for name, events in logs.items():
        own = [forecast(events, origin) for origin in ORIGINS]
        error, rival, coverage, width, precision, decayed = _scores(own)
        detail = (
            f"last period {rival:.2f}; covered {coverage:.0%}, upper over lower {width:.1f}; "
            f"precision {precision:.0%}, decayed count {decayed:.0%}"
        )
        yield Row(f"{name}: volume error", error, "in logs", detail=detail)
        cases += own

    error, rival, coverage, width, precision, decayed = _scores(cases)
    detail = f"{error:.3f} against {rival:.3f} in {len(cases)} forecasts; aim 0.5"
    yield Row("volume error over the last period's", error / rival, "times", 0.65, detail=detail)
    busy = [case for case in cases if min(case.observed, case.last_period) >= TOP]
    error, rival, *_ = _scores(busy)
    detail = f"{error:.3f} against {rival:.3f} in {len(busy)} forecasts"
    yield Row(
        f"the same, where both periods hold {TOP} events", error / rival, "times", detail=detail
    )
    yield Row("80% intervals that hold the count", 100 * coverage, "%", 88, 72)
    yield Row("upper over lower, geometric mean", width, "times", 3)
    ratios = [case.upper / case.lower for case in cases if case.lower]
    plain, detail = np.exp(np.log(ratios).mean()), f"{len(ratios)} forecasts"
    yield Row("the same, where lower is above 0", plain, "times", detail=detail)
    detail = f"{precision:.1%} against {decayed:.1%}; aim 3"
    lead = 100 * (precision - decayed)
    yield Row("precision at 100 over the decayed count's", lead, "points", None, 0, detail)

    chances, met = (
        np.concatenate([getattr(c, name) for c in cases]) for name in ("chances", "met")
    )
    for low, high in pairwise(CHANCES):
        alike = (low < chances) & (chances <= high)
        detail = f"stated {chances[alike].mean():.1%} of {alike.sum():,} pairs"
        yield Row(
            f"pairs given {low:.0%} to {high:.0%}", 100 * met[alike].mean(), "% met", detail=detail
        )


def _scores(cases: list[Case]) -> tuple[float, ...]:
    """Counts are compared as log(1 + count)."""
    names = "observed", "expected", "lower", "upper", "last_period"
    observed, expected, lower, upper, last = np.log1p(
        [[getattr(c, n) for c in cases] for n in names]
    )
    return (
        np.abs(expected - observed).mean(),
        np.abs(last - observed).mean(),
        np.mean((lower <= observed) & (observed <= upper)),
        np.exp(np.mean(upper - lower)),
        *np.nanmean([(case.precision, case.rival_precision) for case in cases], axis=0),
    )


def planted_bursts(sms: en.Events, runs: int = 40) -> Iterator[Row]:
    """Thirty messages in half an hour, from a node with 40 to 150 events, late in the log."""
    rng = np.random.default_rng(1)
    for partners in (30, 5, 1):
        found, most = 0, 0
        for node in rng.choice(np.flatnonzero((sms.strength >= 40) & (sms.strength <= 150)), runs):
            time = rng.uniform(0.5, 0.95) * sms.span // 1 + 60 * np.arange(30)
            others = np.resize(rng.choice(sms.n_nodes, partners), 30)
            ends = np.append(sms.source, [node] * 30), np.append(sms.target, others)
            events = en.Events.from_arrays(
                *(sms.labels[e] for e in ends), np.append(sms.time, time)
            )
            report = en.find_unusual(events, progress=SILENT)
            rows = report.to_pandas("nodes").query("unusual")
            during = rows[(rows.start <= time[-1]) & (rows.end > time[0])]
            found += sms.labels[node] in during.node.tolist()
            most = max(most, len(rows) + report.summary["unusual_periods"])
        work, detail = (
            f"SMS: bursts to {partners} nodes found",
            f"{runs} runs, at most {most} flags",
        )
        yield Row(work, 100 * found / runs, "%", detail=detail)


def false_alarms(runs: int = 100) -> Iterator[Row]:
    for branching, period in (0.5, "1d"), (0.8, "1d"), (0.7, "6h"):
        logs = (
            stationary(1000 + run, 10_000, nodes=100, branching=branching) for run in range(runs)
        )
        found = [
            en.find_unusual(dated(*log), period=period, progress=SILENT).summary for log in logs
        ]
        flagged = sum(bool(run["unusual_periods"] + run["unusual_nodes"]) for run in found)
        work = f"stationary logs with any flag, branching {branching}, periods of {period}"
        yield Row(work, 100 * flagged / runs, "%", 5, detail=f"{runs} runs")
