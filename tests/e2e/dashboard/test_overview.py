"""The Overview and Fitting tabs, against the API."""

from datetime import datetime

from tests.e2e.study import column, where


def test_overview(study):
    fit, tab = study.view("overview"), study.tab
    params, summary = study.api.job(fit)["params"], study.api.result(fit)["summary"]
    assert (params["blocks"], params["split"]["fraction"]) == ("group", 0.75)
    bins, traces = study.api.rows(fit, "activity"), tab.traces("Activity through time")
    assert traces["Observed"]["y"][:-1] == column(bins, "observed")
    assert traces["Observed"]["x"][:-1] == [start[:23] for start in column(bins, "start")]
    for layer in ("hawkes", "poisson"):
        assert traces[layer]["y"] == column(bins, f"expected_{layer}")
    split = tab.page.locator(".plot").evaluate("(plot) => plot.layout.shapes[0].x0")
    assert datetime.fromisoformat(f"{split}Z") == datetime.fromisoformat(summary["split_time"])
    found = tab.card("What was found").locator(".findings li").all_inner_texts()
    assert len(found) == len(study.api.result(fit)["findings"]) > 0
    saved = tab.download(tab.page.get_by_label("Activity through time: download CSV"))
    assert saved == study.api.get(f"/v1/jobs/{fit['id']}/tables/activity?format=csv").content


def test_fitting(study):
    fit, tab = study.view("fitting"), study.tab
    assert [row[1] for row in tab.cells("Steps")] == column(study.api.rows(fit, "steps"), "name")[
        :10
    ]
    tab.card("Convergence").get_by_role("combobox").select_option(label="hawkes")
    [trace] = tab.settle().traces("Convergence").values()
    assert trace["y"] == column(where(study.api.rows(fit, "traces"), name="hawkes"), "value")


def test_a_link_keeps_the_zoom_and_the_legend(study):
    study.view("overview")
    tab, chart = study.tab, study.tab.page.locator(".plot").first

    def shown():
        return chart.evaluate("(plot) => plot.layout.xaxis.range")

    chart.scroll_into_view_if_needed()
    whole, area, mouse = shown(), chart.locator(".nsewdrag").bounding_box(), tab.page.mouse
    mouse.move(area["x"] + 200, area["y"] + 50)
    mouse.down()
    mouse.move(area["x"] + 500, area["y"] + 50, steps=2)
    mouse.up()
    tab.page.wait_for_url("**zoom.*")
    chart.locator(".legend .traces", has_text="hawkes").first.locator(".legendtoggle").click()
    tab.page.wait_for_url("**legend.*")
    zoomed, link = shown(), tab.page.url.partition("#/")[2]
    tab.open("method").open(link)
    assert shown() == zoomed != whole
    assert tab.traces("Activity through time")["hawkes"]["visible"] == "legendonly"
    chart.get_by_role("button", name="Reset axes").dispatch_event("click")
    tab.page.wait_for_url(lambda url: "zoom" not in url)
    assert shown() == whole
