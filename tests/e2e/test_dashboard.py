"""The dashboard in Chromium: from a file to every view, with plotted values against the API."""

import csv
import io
import math
import re
from datetime import datetime

import httpx
import pytest
from playwright.sync_api import expect

from entempo_engine.events.sample import Sample
from entempo_engine.example import example_events
from tests.e2e.browser import Tab, chromium

MARKUP = "<b>x</b>&lt;%{y}"
IMAGE = '<img src="http://127.0.0.1:9/x">'
FORMULA = "=1+1"
BUTTONS = {
    "motifs": "Analyse motifs",
    "raster": "Draw it",
    "animation": "Draw it",
    "ties": "Find the ties",
    "predict": "Predict",
    "simulate": "Simulate",
}
VIEWS = ["overview", "fitting", "models", *BUTTONS, "diagnostics", "details"]


def as_file(name, rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return {"name": name, "mimeType": "text/csv", "buffer": text.getvalue().encode()}


def example_files():
    """The example, with markup in the names of its busiest nodes and of its blocks."""
    events = example_events(days=10)
    busiest = events.labels[(-events.out_strength).argsort()]
    names = dict(zip(busiest, [MARKUP, IMAGE, FORMULA], strict=False))
    rows = [
        [
            names.get(row["source"], row["source"]),
            names.get(row["target"], row["target"]),
            row["time"],
        ]
        for row in Sample.of(events).to_table().to_pylist()
    ]
    groups = [[names.get(node, node), f"<i>{node[0]}</i>"] for node in events.labels]
    return (
        as_file("<i>mail.csv", [["source", "target", "time"], *rows]),
        as_file("groups.csv", [["node", "group"], *groups]),
    )


def column(rows, name):
    return [row[name] for row in rows]


def where(rows, **equal):
    return [row for row in rows if equal.items() <= row.items()]


def fit_dataset(tab):
    tab.press("Fit the models").await_result()
    return tab.resource


class Study:
    """A user, their tab and their fit."""

    def __init__(self, tab, api, fit):
        self.tab, self.api, self.fit = tab, api, fit

    def view(self, name):
        """Open a view, running its job if need be, and give that job."""
        tab = self.tab.open(f"jobs/{self.fit['id']}/{name}")
        if name in BUTTONS and not tab.page.locator(".run").count():
            tab.press(BUTTONS[name]).await_result()
        assert tab.page.locator(".problem").all_inner_texts() == []
        return tab.resource


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def fitted(browser, embedded_server):
    api, (events, groups) = embedded_server.new_user(), example_files()
    tab = Tab(browser, embedded_server.url).sign_in(api.token)
    tab.page.get_by_label("Choose a file").set_input_files(events)
    tab.page.get_by_label("File of attributes").set_input_files(groups)
    tab.press("Attach")
    form = tab.card("New fit")
    form.get_by_label("Blocks").select_option(label="Attribute: group")
    form.get_by_label("Training share").fill("0.75")
    return Study(tab, api, fit_dataset(tab))


@pytest.fixture
def study(fitted):
    yield fitted
    assert fitted.tab.take_faults() == []


@pytest.fixture
def tab(browser, embedded_server):
    tab = Tab(browser, embedded_server.url)
    yield tab
    tab.page.close()
    assert tab.faults == []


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
    best = " \N{MULTIPLICATION SIGN} ".join(summary["best"].values())
    assert f"{best} predicts best" in tab.card("What was found").inner_text()
    saved = tab.download(tab.page.get_by_label("Activity through time: download CSV"))
    assert saved == study.api.get(f"/v1/jobs/{fit['id']}/tables/activity?format=csv").content


def test_fitting(study):
    fit, tab = study.view("fitting"), study.tab
    assert len(tab.cells("Steps")) == len(study.api.rows(fit, "steps"))
    tab.card("Convergence").get_by_role("combobox").select_option(label="hawkes")
    [trace] = tab.settle().traces("Convergence").values()
    assert trace["y"] == column(where(study.api.rows(fit, "traces"), name="hawkes"), "value")


def test_models(study):
    fit, tab = study.view("models"), study.tab
    models, grid = study.api.rows(fit, "models"), tab.card("All models")
    shown = sorted(text.split()[0] for text in grid.locator("td:not(:empty)").all_inner_texts())
    assert shown == sorted(f"{model['test_loglik_per_event']:.3f}" for model in models)
    grid.get_by_text("ΔBIC").click()
    for mark in ("best", "featured"):
        [model] = where(models, **{mark: True})
        text = tab.settle().card("All models").locator(f"td.{mark}").inner_text()
        assert text.split()[0] == f"{model['delta_bic']:,.0f}"
    assert "score=delta_bic" in tab.page.url
    strengths = column(study.api.rows(fit, "follow_ups"), "mean_follow_ups")
    assert tab.traces("Strength of each motif")[0]["x"] == strengths
    curve = where(study.api.rows(fit, "follow_up_delays"), motif="chain")
    assert tab.traces("How soon they come")["Chain"]["y"] == column(curve, "follow_ups_within")
    senders = where(study.api.rows(fit, "senders"), process="hawkes")
    assert tab.traces("Senders")["Senders"]["y"] == column(senders, "eta")


def test_diagnostics(study):
    motifs = study.view("motifs")
    study.view("diagnostics")
    tab, rows = study.tab, lambda name: study.api.rows(study.fit, name)
    quantiles, traces = where(rows("quantiles"), layer="hawkes"), tab.traces("Rescaled times", 2)
    assert traces["Difference"]["y"] == column(quantiles, "difference")
    assert (traces[0]["y"], traces[1]["y"]) == (
        column(quantiles, "lower"),
        column(quantiles, "upper"),
    )
    degrees = where(rows("degrees"), layer="block", measure="in_degree")
    points = tab.traces("Degrees")["In degree"]
    expected = [(row["observed"], row["expected"]) for row in degrees if row["observed"]]
    assert list(zip(points["x"], points["y"], strict=True)) == expected
    gaps = column(where(study.api.rows(motifs, "gaps"), layer="hawkes"), "simulated")
    assert tab.traces("Gaps between events")["hawkes"]["y"] == [gap or None for gap in gaps]


def test_motifs_and_their_focus_by_keyboard(study):
    job, tab = study.view("motifs"), study.tab
    rates, traces = study.api.rows(job, "rates"), tab.traces("Rates")
    for name, key in (("Data", "observed"), ("Model", "model_mean"), ("Null", "null_mean")):
        assert traces[name]["x"] == column(rates, key)
    forecast = where(study.api.rows(job, "forecast"), role="model")
    assert tab.traces("Forecasts")["Model"]["x"] == column(forecast, "mean")
    bins = where(study.api.rows(job, "rates_by_time"), motif="repetition")
    known = [row[key] for row in bins for key in ("observed", "model_mean") if row[key] is not None]
    low, high = min(known), max(known)
    scaled = [
        rate if rate is None else (rate - low) / (high - low) for rate in column(bins, "observed")
    ]
    assert tab.traces("Motifs through time")[2]["z"][0] == scaled

    tab.open(f"jobs/{job['id']}/motifs?motif=broadcast")
    tab.page.get_by_role("radio", checked=True).press("ArrowRight")
    tab.settle()
    for title, table in (("Rate by delta", "rates_by_delta"), ("Delays", "delays")):
        rows = where(study.api.rows(job, table), motif="convergence")
        assert tab.traces(title)["Data"]["y"] == column(rows, "observed")
    nodes = where(study.api.rows(job, "nodes"), motif="convergence")
    assert tab.traces("Who drives it")["Nodes"]["y"] == column(nodes, "observed")


def test_raster(study):
    job, tab = study.view("raster"), study.tab
    cells = study.api.rows(job, "raster")
    for by, title, direction in (("node", "Outgoing", "out"), ("block", "Incoming", "in")):
        tab.page.get_by_text(f"By {by}").click()
        for series, trace in tab.settle().traces(f"{title} events").items():
            drawn = {
                (rank, number): round(10**value)
                for rank, row in enumerate(trace["z"], 1)
                for number, value in enumerate(row, 1)
                if value is not None
            }
            rows = where(cells, series=series, by=by, direction=direction)
            assert drawn == {(row["rank"], row["bin"]): row["events"] for row in rows} != {}


def test_animation(study):
    job, tab = study.view("animation"), study.tab
    timeline = where(study.api.rows(job, "timeline"), series="model")
    assert tab.traces("Timeline")["Model"]["y"][:-1] == column(timeline, "reciprocity")

    slider = tab.page.get_by_role("slider", name="Time")
    slider.press("End")
    events = where(study.api.rows(job, "events"), series="data")
    times = [datetime.fromisoformat(row["time"]) for row in events]
    window = (times[-1] - times[0]) * 40 / len(events)
    shown = [row for row, time in zip(events, times, strict=True) if time > times[-1] - window]
    tally = re.findall(r"\d+", tab.page.locator(".stage .note").first.inner_text())
    assert list(map(int, tally)) == [len(shown), sum(column(shown, "reciprocity"))]

    slider.press("Home")
    tab.press("Play")
    expect(slider).not_to_have_value("0", timeout=60_000)
    assert "at=0." in tab.press("Pause").page.url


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


def test_predict(study):
    pairs = study.api.rows(study.view("predict"), "pairs")
    study.tab.press("Next", study.tab.card("Likeliest pairs"))
    shown = [row[:2] for row in study.tab.cells("Likeliest pairs")]
    assert shown == [[row["source"], row["target"]] for row in pairs[10:20]]


def test_simulated_events_download_safe_for_spreadsheets(study):
    job, tab = study.view("simulate"), study.tab
    saved = tab.download(tab.page.get_by_role("button", name=re.compile(r"Download \d")))
    sources = column(csv.DictReader(io.StringIO(saved.decode())), "source")
    assert len(sources) == study.api.result(job)["summary"]["events"]
    assert f"'{FORMULA}" in sources and FORMULA not in sources


def test_markup_stays_text_in_the_page_and_in_charts(study):
    study.view("models")
    tab, page = study.tab, study.tab.page
    assert page.locator("h1").inner_text() == "<i>mail.csv"
    assert {MARKUP, IMAGE} <= {row[0] for row in tab.cells("Senders")}

    nodes = column(study.api.rows(study.view("motifs"), "nodes"), "node")
    hover = "(plot, pointNumber) => Plotly.Fx.hover(plot, [{curveNumber: 1, pointNumber}])"
    tab.card("Who drives it").locator(".plot").evaluate(hover, nodes.index(MARKUP))
    assert page.locator(".hovertext .line").first.text_content() == MARKUP

    study.view("raster")
    page.get_by_text("By block").click()
    assert "<i>b</i>" in tab.settle().page.locator(".ytick").all_text_contents()
    study.view("animation")
    assert "<i>b</i>" in page.locator(".legend li").all_inner_texts()
    assert page.locator("main img, main b").count() == 0


def test_every_view_fits_a_phone_and_shows_its_notices(study):
    page, shown, given = study.tab.page, set(), set()
    laptop = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    for name in VIEWS:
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
    dragged = """(text) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], "tiny.csv"));
        return transfer;
    }"""
    files = page.evaluate_handle(dragged, "source,target,time\na,b,0\nb,a,1.5\na,b,4\n")
    tab.card("Upload").dispatch_event("drop", {"dataTransfer": files})
    page.get_by_label("Training share").fill("1")
    study = Study(tab, api, fit_dataset(tab))
    for name in VIEWS:
        study.view(name)
        assert not re.search(r"NaN|undefined|Infinity", page.locator("main").inner_text()), name
    assert api.result(study.fit)["summary"]["directed"] is False


def test_an_ambiguous_file_is_read_again_and_its_columns_corrected(tab, embedded_server):
    api = embedded_server.new_user()
    content = b"from,to,date\na,b,01/02/2020\nb,c,03/04/2020\na,c,05/06/2020\n"
    failed = api.post("/v1/datasets?wait=60", content=content).json()
    [day_first] = [
        way for way in failed["readings"] if way["options"] == {"time_format": "day_first"}
    ]
    page = tab.sign_in(api.token).open(f"datasets/{failed['dataset']}").page
    page.get_by_role("button", name=day_first["description"]).click()
    assert tab.await_result().cells("How the file was read")[0] == [
        "a",
        "b",
        "1 Feb 2020, 00:00:00",
    ]

    page.get_by_text("Correct the reading").click()
    page.get_by_label("Role of from").select_option("target")
    page.get_by_label("Role of to").select_option("source")
    tab.press("Read again").await_result()
    assert tab.cells("How the file was read")[0] == ["b", "a", "1 Feb 2020, 00:00:00"]
    assert column(api.json("GET", "/v1/datasets")["rows"], "status") == ["ready", "ready"]


def test_sharing_and_deleting(tab, embedded_server):
    owner, colleague = embedded_server.new_user(), embedded_server.new_user()
    path = f"datasets/{owner.upload(name=IMAGE)['id']}"
    tab.sign_in(owner.token).open(path).page.get_by_label("Named users").fill(
        colleague.user["name"]
    )
    tab.press("Save")
    tab.sign_in(colleague.token).page.get_by_role("link", name=IMAGE).click()
    tab.page.get_by_text("How the file was read").wait_for()
    assert tab.card("Name and sharing").count() == 0
    tab.sign_in(owner.token).open(path).press("Delete")
    assert owner.get(f"/v1/{path}").status_code == 404


def test_a_refused_setting_is_explained_and_a_running_job_is_cancelled(study):
    tab = study.tab
    fit = study.api.run("fit", study.api.upload(), excitations=["none"])
    replicates = tab.open(f"jobs/{fit['id']}/motifs").page.get_by_label("Replicates")
    replicates.fill("many")
    assert "replicates" in tab.press("Analyse motifs").page.get_by_role("alert").inner_text()
    assert ["422" in fault for fault in tab.take_faults()] == [True]
    replicates.fill("100000")
    tab.press("Analyse motifs").press("Cancel").await_result()
    assert study.api.job(tab.resource)["status"] == "cancelled"
    assert tab.card("Motif analysis: cancelled").is_visible()


def test_signing_in_and_out_with_tokens_from_the_page(tab, embedded_server):
    page, name = tab.sign_in(embedded_server.token).page, f"{MARKUP} {id(tab)}"
    assert page.url == f"{embedded_server.url}/#/"
    tab.open("method").open("jobs").open("admin")
    assert [row[1] for row in tab.cells("Workers")] == ["live"]
    page.get_by_label("Name of a new user").fill(name)
    token = tab.press("Add the user").page.get_by_label("New token:").input_value()

    tab.open("account").press("Sign out")
    page.get_by_label("Token").fill(token)
    assert tab.press("Sign in").open("account").page.locator("h1").inner_text() == name
    assert page.get_by_role("link", name="Admin").count() == 0
    page.get_by_label("Name").fill("wall screen")
    read_only = tab.press("Make a token").page.get_by_label("New token:").input_value()
    assert tab.sign_in(read_only).card("Upload").count() == 0

    user = embedded_server.caller(token)
    [made] = where(user.json("GET", "/v1/tokens")["rows"], name="wall screen")
    user.delete(f"/v1/tokens/{made['id']}")
    assert tab.open("jobs").page.locator("h1").inner_text() == "Sign in"
    assert ["401" in fault for fault in tab.take_faults()] == [True]


def test_the_page_runs_only_its_own_scripts_and_plotly_is_cached(embedded_server):
    with httpx.Client(base_url=embedded_server.url, trust_env=False) as anyone:
        policy = anyone.get("/").headers["Content-Security-Policy"].split("; ")
        assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy)
        known = {"If-None-Match": anyone.head("/web/plotly.js").headers["ETag"]}
        assert anyone.get("/web/plotly.js", headers=known).status_code == 304
        assert anyone.get("/web/%2e%2e/settings.py").status_code == 404
