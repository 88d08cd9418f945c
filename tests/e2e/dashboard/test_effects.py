"""The Effects and Recommend tabs, against the API."""

from itertools import combinations

import pytest

from tests.e2e.study import MARKUP, as_file, column, where


def test_effects_of_attributes_are_chosen_from_a_menu_and_drawn(study):
    tab, nodes = study.tab, column(study.api.rows(study.fit, "nodes"), "node")
    pairs = [["source", "target", "<b>near"], *([a, b, 1] for a in nodes[:20] for b in nodes[:20])]
    tab.open(f"datasets/{study.api.job(study.fit)['dataset']}/data")
    tab.page.get_by_label("File of pairs").set_input_files(as_file("near.csv", pairs))
    tab.press("Add the pairs").await_result()
    assert tab.cells("Pair attributes")[0][:2] == ["<b>near", "400"]
    form = tab.settings("Effects")
    for effect in ("ab_ba", "same:group", "pair:<b>near", "weekend"):
        form.get_by_label("Add an effect").select_option(effect)
    tab.run("Estimate the effects")
    rows = study.api.rows(tab.resource, "coefficients")
    assert [row[0].split("\n")[0] for row in tab.cells("Effects")] == column(rows, "effect")
    assert tab.cells("Effects")[3][-1].startswith("constant\n")
    verdicts = [
        {True: "yes", False: "no", None: "\N{EN DASH}"}[row["beyond_shuffle"]] for row in rows
    ]
    assert [row[-2] for row in tab.cells("Effects")] == verdicts
    traces = tab.traces("Effects")
    assert traces.pop("When shuffled")["x"] == pytest.approx([rows[0]["shuffled_estimate"]])
    traces = traces.values()
    drawn = {y: x for trace in traces for x, y in zip(trace["x"], trace["y"], strict=True)}
    assert [drawn[k] for k in sorted(drawn)] == pytest.approx(column(rows[:3], "estimate"))


def test_plot_and_table_show_the_errors_of_the_result(tab, user):
    """One pair of the six in a team talks a lot, which says little about teams."""
    pairs = [*combinations("abcdefgh", 2), *[("a", "b")] * 15] * 10
    events = [["source", "target", "time"], *([*pair, k] for k, pair in enumerate(pairs))]
    dataset = user.upload(as_file("talk.csv", events)["buffer"], directed=False)
    teams = [["node", "team"], *zip("abcdefgh", "xxxxyyyy", strict=True)]
    tab.open(f"datasets/{dataset['id']}").attach(as_file("teams.csv", teams))
    job = user.run("effects", dataset, effects=["same:team"])
    [row] = user.rows(job, "coefficients")
    assert row["p_value"] > 0.05
    [(verdict, trace)] = tab.open(f"jobs/{job['id']}").traces("Effects").items()
    assert verdict == "Could be 0"
    assert trace["error_x"]["array"] == pytest.approx([1.96 * row["std_error"]], rel=1e-4)
    [cells] = tab.cells("Effects")
    assert list(map(float, cells[2:4])) == pytest.approx([row["std_error"], row["p_value"]], 0.01)
    lower, upper = map(float, cells[5:7])
    assert lower < 1 < upper
    job = user.run("effects", dataset, effects=["same:team"], errors="model")
    [cells] = tab.open(f"jobs/{job['id']}").cells("Effects")
    assert cells[3] == "< 0.001" and cells[-1] == f"{row['p_value']:.3f}"


def test_partners_are_shown_for_a_node_and_for_new_pairs(study):
    rows = where(study.api.rows(study.view("recommend"), "partners"), node=MARKUP)
    card = study.tab.card("Likeliest next partners")
    card.get_by_label("Node", exact=True).fill(MARKUP)
    card.get_by_label("Node", exact=True).press("Enter")
    link = study.tab.settle().page.url.partition("#/")[2]
    shown = study.tab.open("method").open(link).cells("Likeliest next partners")
    assert [row[2] for row in shown] == column(rows, "partner")
    card.get_by_label("Node", exact=True).fill("")
    card.get_by_role("radiogroup").get_by_text("Never met").click()
    assert {row[4] for row in study.tab.settle().cells("Likeliest next partners")} == {"yes"}
