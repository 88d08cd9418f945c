"""The Ties tab, against the API."""

import math

from tests.e2e.study import column


def test_ties_follow_the_threshold(study):
    job, tab = study.view("ties"), study.tab
    chances = column(study.api.rows(job, "ties"), "probability")
    for key, threshold in (("End", 0.99), ("Home", 0.01)):
        tab.page.get_by_role("slider").press(key)
        lines = tab.settle().traces("The network of ties")["Ties"]["x"]
        assert len(lines) == 3 * sum(chance > threshold for chance in chances) > 0
        assert all(value is None or math.isfinite(value) for value in lines)
    observed = column(study.api.rows(job, "pair_counts"), "observed")
    assert tab.traces("Events of a pair")["Data"]["y"] == observed
