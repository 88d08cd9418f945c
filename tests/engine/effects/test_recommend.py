"""The recommender's ranks and partners, and that it sees neither the future nor its own instant."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import entempo_engine as en
from entempo_engine.analyses.recommend.memory import Indexes
from entempo_engine.analyses.recommend.recommender import choices, rank_choices
from entempo_engine.analyses.recommend.signals import Signals
from entempo_engine.models.relational.history import History
from entempo_engine.models.relational.risk_sets import RiskSets
from entempo_engine.models.relational.study import Study
from entempo_engine.progress import SILENT
from tests import designs
from tests.random_events import tied_events

recommend = partial(en.recommend, progress=SILENT)


def memory_of(events, n_train=100):
    return Indexes(History.of(Study.of(events, en.Subset())), n_train)


def signals_at(events, event):
    memory = memory_of(events)
    case = choices(memory.history, np.array([event]))[:1]
    return Signals(memory).values(case.with_every_pair(RiskSets.of(events, np.zeros(0)))[0])


@pytest.mark.parametrize("design", designs.DESIGNS)
def test_no_signal_depends_on_its_own_instant_or_a_later_one(design):
    events = designs.study(design).events
    for event in (120, 200, 250):
        past = np.searchsorted(events.time, events.time[event])
        source, target = (np.append(end[:past], end[0]) for end in (events.source, events.target))
        other = replace(events.first(past + 1), source=source, target=target)
        assert np.array_equal(signals_at(events, event), signals_at(other, past))


@pytest.mark.parametrize("directed", [True, False])
def test_a_rank_is_among_all_receivers_but_the_other_true_ones(directed):
    events = tied_events(1, 260, nodes=9, instants=60, directed=directed)
    memory, log = (
        memory_of(events),
        list(zip(events.source, events.target, events.time, strict=True)),
    )
    cases = choices(memory.history, np.arange(events.count_until(events.time[200]), len(events)))
    n_signals = len(Signals(memory).values(cases))
    theta = np.random.default_rng(0).normal(size=n_signals)
    ranks, by_recency = rank_choices(memory, theta, cases, SILENT)
    for k, (i, j, now) in enumerate(zip(cases.source, cases.target, cases.time, strict=True)):
        rows = cases[k : k + 1].with_every_receiver(events.possible)[0]
        true = set(cases.target[(cases.source == i) & (cases.time == now)])
        model = dict(zip(rows.target, theta @ Signals(memory).values(rows), strict=True))
        latest = {
            c: max((t for a, b, t in log if {a, b} == {i, c} and t < now), default=-1)
            for c in model
        }
        for score, rank in (model, ranks[k]), (latest, by_recency[k]):
            others = np.array([value for node, value in score.items() if node not in true])
            assert rank == 1 + (others > score[j]).sum() + (others == score[j]).sum() / 2


@pytest.mark.parametrize("design", designs.DESIGNS)
def test_partners_are_possible_ranked_and_marked_as_new(design):
    events, allowed = designs.study(design, 60)
    report = recommend(events, top=50)
    found = report.to_pandas("partners")
    ends = tuple(np.searchsorted(events.labels, found[end]) for end in ("node", "partner"))
    assert allowed[ends].all() and len(found) == allowed.sum()
    met = np.zeros_like(allowed)
    met[events.source, events.target] = met[events.target, events.source] = True
    assert np.array_equal(found.new_pair, ~met[ends])
    for _, own in found.groupby("node"):
        assert own.probability.sum() == pytest.approx(1) and own.probability.is_monotonic_decreasing
        assert list(own["rank"]) == list(range(1, len(own) + 1))
    one = recommend(events, nodes=[found.node[0], "nobody"], top=2)
    assert one.to_pandas("partners").equals(found[found.node == found.node[0]][:2])
    assert "unknown_nodes" in [notice.code for notice in one.notices]
    assert report.summary["mrr"] == pytest.approx((1 / report.to_pandas("ranks")["rank"]).mean())


def test_on_random_partners_it_is_no_better_than_chance():
    """With replies and duplicates in the same instant, which a leak would give away."""
    rng = np.random.default_rng(0)
    source = rng.integers(30, size=1500)
    target, time = (source + rng.integers(1, 30, 1500)) % 30, rng.integers(900, size=1500)
    events = en.Events.from_arrays(
        [*source, *source, *target], [*target, *target, *source], [*time] * 3
    )
    report = recommend(events)
    assert report.summary["mrr"] == pytest.approx(report.summary["chance_mrr"], abs=0.03)
    assert [notice.code for notice in report.notices] == ["no_better_than_chance"]


def test_it_beats_the_latest_partner_and_a_shortlist_loses_little(monkeypatch):
    events = en.example_events(days=21)
    whole = recommend(events, top=3)
    assert whole.summary["mrr"] > whole.summary["recency_mrr"] and not whole.notices
    for name, value in {"LISTED_ROWS": 0, "SHORTLIST": 1, "_PROMINENT": 5, "_STRATA": 20}.items():
        monkeypatch.setattr(f"entempo_engine.analyses.recommend.partners.{name}", value)
    short = recommend(events, top=3)
    assert [notice.code for notice in short.notices] == ["partners_shortlisted"]
    both = whole.to_pandas().merge(short.to_pandas(), on=["node", "rank", "partner"])
    assert len(both) > 0.95 * len(whole.tables["partners"])
    assert (both.probability_y / both.probability_x).mean() == pytest.approx(1, abs=0.03)
