"""What holds on every tab, whichever tabs there are."""

import re

from tests.e2e.study import Study, as_file, column, fit_dataset


def test_every_view_fits_a_phone_and_shows_its_notices(study):
    page, shown, given = study.tab.page, set(), set()
    laptop = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    for name in study.tabs():
        given |= set(column(study.api.result(study.view(name))["notices"], "code"))
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
        if name != "details":
            shown |= set(
                page.locator("[data-code]").evaluate_all("(all) => all.map((n) => n.dataset.code)")
            )
    page.set_viewport_size(laptop)
    assert shown == given != set()


def test_every_view_of_tiny_undirected_data_without_a_test_window(tab, embedded_server):
    api = embedded_server.new_user()
    page = tab.sign_in(api.token).page
    page.get_by_label("The events have no sender").check()
    tab.drop(as_file("tiny.csv", [["source", "target", "time"], "ab0", ["b", "a", 1.5], "ab4"]))
    tab.settings("Fit").get_by_label("Training share").fill("1")
    study = Study(tab, api, fit_dataset(tab))
    for name in study.tabs():
        study.view(name)
        assert not re.search(r"NaN|undefined|Infinity", page.locator("main").inner_text()), name
    assert api.result(study.fit)["summary"]["directed"] is False
