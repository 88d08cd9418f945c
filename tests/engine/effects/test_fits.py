"""What a fit does with attributes, the calendar, the watched time, and terms that cannot be had."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import entempo_engine as en
from entempo_engine.progress import SILENT
from tests import designs
from tests.naive import design as naive_design
from tests.naive import effects as naive
from tests.random_events import tied_events

fit = partial(en.fit_effects, replicates=0, progress=SILENT)
EVENTS = tied_events(5, 300, nodes=8, instants=200)
PEOPLE = {
    "team": dict(zip("01234567", "ccaabbab", strict=True)),
    "age": dict(zip("01234567", [31, 45, 27, 52, 38, 29, 61, 40], strict=True)),
}
SEATS = {"beside": {("0", "1"): 1, ("1", "0"): 2, ("4", "2"): 1, ("3", "nobody"): 1}}


def rows(report):
    return report.to_pandas("coefficients").set_index("effect")


def codes(report):
    return [notice.code for notice in report.notices]


def test_events_that_may_be_one_act_are_noticed():
    mail = en.Events.from_arrays([0, 0, 1, 1, 2, 2] * 9, [1, 2, 0, 3, 3, 1] * 9, np.arange(54) // 2)
    [notice] = fit(mail, ["ab_ba"], errors="model").notices
    assert notice.message.startswith("50% of the events repeat another's sender")
    assert not fit(mail, ["receiver_in"], choice="receiver", errors="model").notices
    assert not fit(mail, ["ab_ba"]).notices


def test_attributes_give_the_statistics_that_they_name():
    effects = ["sender:team", "receiver:age", "same:team", "difference:age", "pair:beside"]
    effects += ["sum:team*inertia", "pair:beside:category"]
    report = fit(EVENTS, effects, attributes=PEOPLE, pair_attributes=SEATS)
    found, team, age = report.to_pandas("statistics"), PEOPLE["team"], PEOPLE["age"]
    assert report.summary["reference_levels"]["sender:team"] == "a"
    log = EVENTS.source, EVENTS.target, EVENTS.time
    for row in found.sample(60, random_state=0).to_dict("records"):
        i, j, now = row["source"], row["target"], EVENTS.time[row["event"] - 1]
        inertia = naive.statistics(log, ~np.eye(8, dtype=bool), now)["inertia"][int(i), int(j)]
        beside = SEATS["beside"].get((i, j), 0)
        expected = {
            "sender:team=b": team[i] == "b",
            "sender:team=c": team[i] == "c",
            "receiver:age": age[j],
            "same:team": team[i] == team[j],
            "difference:age": abs(age[i] - age[j]),
            "pair:beside": beside,
            "sum:team=b*inertia": (team[i] + team[j]).count("b") * inertia,
            "sum:team=c*inertia": (team[i] + team[j]).count("c") * inertia,
            "pair:beside=1": beside == 1,
            "pair:beside=2": beside == 2,
        }
        assert list(row)[5:] == list(expected)
        assert np.allclose(list(row.values())[5:], list(expected.values()))


@pytest.mark.parametrize("design", designs.DESIGNS)
def test_the_download_has_every_event_beside_distinct_possible_non_events(design):
    events, allowed = designs.study(design)
    found = fit(events).to_pandas("statistics")
    ends = [np.searchsorted(events.labels, found[end]) for end in ("source", "target")]
    assert allowed[*ends].all() and not found.duplicated(["event", "source", "target"]).any()
    observed = found[found.observed][["source", "target", "time"]].reset_index(drop=True)
    assert observed.equals(events.to_pandas()) and len(found) > 7 * len(events)
    few = fit(events, statistics_rows=110)
    assert few.to_pandas("statistics").observed.sum() == 10 and "statistics_sampled" in codes(few)


def test_data_frames_and_files_give_what_dicts_do(tmp_path):
    effects = ["sender:age", "same:team", "pair:beside"]
    people = pd.DataFrame(PEOPLE).rename_axis("id").reset_index()
    (seats := tmp_path / "seats.csv").write_text("beside;to;from\n1;1;0\n2;0;1\n1;2;4\n")
    expected = fit(EVENTS, effects, attributes=PEOPLE, pair_attributes=SEATS)
    assert rows(fit(EVENTS, effects, attributes=people, pair_attributes=seats)).equals(
        rows(expected)
    )


def test_a_list_of_pairs_holds_one_way_unless_it_is_symmetric(tmp_path):
    (file := tmp_path / "friends.txt").write_text("0 1\n4 2\n5 6\n")
    assert codes(fit(EVENTS, ["pair:listed"], pair_attributes=file)) == ["one_way_pairs"]
    both = en.read_pair_attributes(file, symmetric=True)
    assert len(both.columns["listed"]) == 6
    assert not codes(fit(EVENTS, ["pair:listed"], pair_attributes=both))


def test_nodes_without_a_value_bear_on_no_other_term():
    ages = PEOPLE["age"] | {"0": "NA", "1": None}
    report = fit(EVENTS, ["sender:age"], attributes={"age": ages})
    sent = EVENTS.out_strength[2:]
    alone = naive.fit(
        np.repeat(list(ages.values())[2:], sent)[:, None] - 40.0,
        [(sent.sum(), np.array(list(ages.values())[2:])[:, None] - 40.0)],
        False,
    )
    assert rows(report).loc["sender:age"].estimate == pytest.approx(alone[0][0], abs=1e-7)
    assert "sender:age=(missing)" in rows(report).index and codes(report) == ["missing_attribute"]


@pytest.mark.parametrize(
    "subset, nodes, exposure",
    [
        ({}, 3, 25),
        ({"start": 0, "end": 50}, 3, 50),
        ({"start": 0, "end": 50, "max_events": 3}, 3, 30),
        ({"periods": [[1, 4], [8, 13], [29, 40], [60, 70]]}, 3, 29),
        ({"periods": [[1, 4], [8, 13], [29, 40]], "start": 2, "end": 36}, 3, 14),
        ({"periods": [[8, 13], [29, 40]], "nodes": ["b", "c"]}, 2, 16),
        ({"start": 9, "max_silence": 10, "nodes": ["b", "c"]}, 2, 8),
    ],
)
@pytest.mark.parametrize("controls", [None, 3000])
def test_a_rate_is_over_all_the_time_that_was_watched(subset, nodes, exposure, controls):
    events = en.Events.from_arrays(list("aabc"), list("bccb"), [10, 12, 30, 35])
    report = fit(events, [], timing="exact", subset=subset, controls=controls)
    rate = report.summary["events"] / (exposure * nodes * (nodes - 1))
    assert report.summary["observed_span"] == pytest.approx(exposure)
    assert rows(report).rate_ratio["intercept"] == pytest.approx(
        rate, rel=0.05 if controls else 1e-6
    )


def test_silent_nodes_join_their_own_group():
    teams = PEOPLE["team"] | {"8": "a", "9": "b"}
    settings = {"attributes": {"team": teams, "age": {"10": 5}}, "silent_nodes": True}
    assert fit(EVENTS, ["inertia"], **settings).summary["possible_pairs"] == 11 * 10
    within = fit(EVENTS, ["inertia"], subset={"within": teams}, **settings)
    assert within.summary["possible_pairs"] == naive_design.allowed(list(teams), teams).sum()


@pytest.mark.parametrize("zone", [None, "Europe/Paris", "Asia/Kolkata"])
def test_hours_and_weekdays_have_their_own_rates_across_a_clock_change(zone):
    rng, start = np.random.default_rng(0), pd.Timestamp("2025-03-20 05:00")
    times = start + pd.to_timedelta(np.append(0, rng.integers(0, 20 * 86400, 999)), "s")
    events = en.Events.from_arrays([0] * 1000, [1] * 1000, times.to_numpy())
    events = replace(events, clock=replace(events.clock, zone=zone))
    minutes = pd.date_range(start, periods=20 * 1440, freq="min")
    local = [each.tz_localize("UTC").tz_convert(zone or "UTC") for each in (times, minutes)]
    subset = {"end": f"{(start + pd.Timedelta(days=20)).isoformat()}Z"}
    for effect, form in ("hour", "%H"), ("weekday", "%A"):
        count, watched = (each.strftime(form).value_counts() for each in local)
        report = fit(events, [effect], timing="exact", subset=subset)
        rates, reference = count / (2 * 60 * watched), report.summary["reference_levels"][effect]
        expected = {
            f"{effect}={k}": rate / rates[reference] for k, rate in rates.drop(reference).items()
        }
        assert dict(rows(report).rate_ratio) == pytest.approx(
            expected | {"intercept": rates[reference]}
        )


def test_the_hours_of_a_pause_of_decades_change_neither_the_method_nor_the_rates():
    def with_stray(days):
        seconds = np.append(-86400 * days, EVENTS.time * 5 * 86400 // EVENTS.span)
        times = np.datetime64("2025-03-20") + seconds.astype("m8[s]")
        events = en.Events.from_arrays([0, *EVENTS.source], [1, *EVENTS.target], times)
        return fit(events, ["hour"], timing="exact", subset={"max_silence": "2d"})

    near, far = with_stray(7), with_stray(7 * 52 * 50)
    assert far.summary["controls"] is near.summary["controls"] is None
    assert dict(rows(far).estimate) == pytest.approx(dict(rows(near).estimate), nan_ok=True)


@pytest.mark.parametrize("controls", [None, 30])
@pytest.mark.parametrize("timing", ["order", "exact"])
def test_terms_without_an_estimate_are_named_and_spoil_no_other(timing, controls):
    people = PEOPLE | {"one": dict.fromkeys("01234567", 3), "absent": dict.fromkeys("01234567", 0)}
    people |= {"born": {node: 2020 - age for node, age in PEOPLE["age"].items()}}
    people["absent"] |= {"8": 1}
    people = {
        name: {"8": 3 if name != "born" else 2017} | values for name, values in people.items()
    }
    settings = {"attributes": people, "timing": timing, "controls": controls}
    effects = ["inertia", "receiver:age", "receiver:born", "sender:one", "sum:absent"]
    report = fit(EVENTS, effects, silent_nodes=True, **settings)
    found = rows(report)
    assert dict(found.problem.dropna()) == {
        "receiver:born": "collinear",
        "sender:one": "constant" if timing == "order" else "collinear",
        "sum:absent": "separating",
    }
    assert found[found.problem.notna()].drop(columns="problem").isna().all(axis=None)
    assert "sum:absent (-infinity)" in report.notices[0].message
    alone = rows(fit(EVENTS, effects[:2], **settings))
    gap = (found.estimate - alone.estimate).dropna() / alone.std_error
    assert len(gap) == len(alone) and gap.abs().max() < (1 if controls else 1e-4)


def test_a_rule_that_is_never_broken_has_no_estimate():
    turns = np.arange(60)
    events = en.Events.from_arrays(turns // 2 % 5, (turns // 2 % 5 + 1) % 5, turns)
    found = rows(fit(events, ["ab_ba", "inertia"]))
    assert found.problem["ab_ba"] == "separating" and np.isfinite(found.estimate["inertia"])
    always = rows(fit(en.Events.from_arrays(turns % 2, 1 - turns % 2, turns), ["ab_ba"]))
    assert always.problem["ab_ba"] == "separating"


def test_a_split_fits_the_past_and_scores_the_rest():
    effects, log = ["inertia", "ab_ba"], (EVENTS.source, EVENTS.target, EVENTS.time)
    report = fit(EVENTS, effects, split=0.7)
    n_train, theta = report.summary["train_events"], rows(report).estimate.to_numpy()
    assert rows(report).equals(rows(fit(EVENTS.first(n_train), effects)))
    logliks, ranks, allowed = [], [], ~np.eye(8, dtype=bool)
    for i, j, now in list(zip(*log, strict=True))[n_train:]:
        found = naive.statistics(log, allowed, now)
        score = theta[0] * found["inertia"] + theta[1] * found["ab_ba"]
        logliks.append(score[i, j] - np.log(np.exp(score[allowed]).sum()))
        ranks.append(0.5 + ((1 + np.sign(score[allowed] - score[i, j])) / 2).sum())
    assert report.summary["test_loglik_per_event"] == pytest.approx(np.mean(logliks))
    assert report.summary["mrr"] == pytest.approx(np.mean(1 / np.array(ranks)))


@pytest.mark.parametrize(
    "settings, code, words",
    [
        ({"effects": ["intertia"]}, "bad_effect", "Did you mean inertia"),
        ({"effects": ["degree"]}, "bad_effect", "no meaning in directed"),
        ({"effects": ["cycle:share"]}, "bad_effect", "cycle or cycle:count"),
        ({"effects": ["hour"]}, "bad_effect", "needs dates"),
        ({"effects": ["difference:team"]}, "bad_effect", "same:team"),
        ({"effects": ["same:class"]}, "unknown_attribute", "team, age"),
        ({"effects": []}, "bad_model", "at least one"),
        ({"effects": ["ab_ba"], "half_life": 3}, "bad_model", "half_life"),
        ({"timing": "exact", "choice": "receiver"}, "bad_model", "timing: order"),
        ({"replicates": 1}, "bad_model", "from 2, or 0"),
        ({"controls": 10**8}, "too_large", "fewer `controls`"),
        ({"silent_nodes": True, "subset": {"top_nodes": 3}}, "bad_silent_nodes", "top_nodes"),
    ],
)
def test_a_model_that_cannot_be_fitted_says_why(settings, code, words):
    with pytest.raises(en.InputError, match=words) as caught:
        fit(EVENTS, attributes=PEOPLE, **settings)
    assert caught.value.code == code


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("times", [[0], [0, 0], [0, 1], [0, 1, 1]])
@pytest.mark.parametrize("controls", [None, 2])
def test_next_to_no_data_gives_no_huge_number(times, directed, controls):
    count = len(times)
    events = en.Events.from_arrays([0, 1, 2][:count], [1, 0, 1][:count], times, directed=directed)
    for timing in ("order", "exact")[: 1 + max(times)]:
        found = rows(fit(events, timing=timing, controls=controls, replicates=None))
        assert (found.problem.notna() | (found.std_error < 100)).all()
    if max(times):
        assert en.recommend(events, split=1.0, progress=SILENT).summary["mrr"] is None


@pytest.mark.parametrize(
    "text, column",
    [
        ("n0 n1\nn2 n3\n", "listed"),
        ("# friends\nn0,n1\nn2,n3\n", "listed"),
        ("i,j\nn0,n1\nn2,n3\n", "listed"),
        ("n0,n1,4\nn2,n3,5\n", "column_3"),
        (",from,to,kind\n0,n0,n1,kin\n1,n2,n3,work\n", "kind"),
        ("person1\tperson2\tmiles\nn0\tn1\t2.5\nn2\tn3\t1\n", "miles"),
    ],
)
def test_pairs_are_read_with_or_without_a_header(text, column, tmp_path):
    (file := tmp_path / "pairs.txt").write_text(text)
    assert list(en.read_pair_attributes(file).columns[column]) == [("n0", "n1"), ("n2", "n3")]


def test_ranks_from_a_sample_are_near_the_true_ones(monkeypatch):
    true = fit(EVENTS).summary
    monkeypatch.setattr("entempo_engine.models.relational.ranks._LISTED_ROWS", 0)
    drawn = fit(EVENTS).summary
    assert drawn["ranks_estimated"] and not true["ranks_estimated"]
    assert drawn["mrr"] == pytest.approx(true["mrr"], rel=0.03)
