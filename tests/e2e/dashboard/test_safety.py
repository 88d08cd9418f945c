"""Users' text stays text, and the page runs no script but its own."""

import httpx

from tests.e2e.study import IMAGE, MARKUP, column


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


def test_the_page_runs_only_its_own_scripts_and_plotly_is_cached(embedded_server):
    with httpx.Client(base_url=embedded_server.url, trust_env=False) as anyone:
        policy = anyone.get("/").headers["Content-Security-Policy"].split("; ")
        assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy)
        known = {"If-None-Match": anyone.head("/web/plotly.js").headers["ETag"]}
        assert anyone.get("/web/plotly.js", headers=known).status_code == 304
        assert anyone.get("/web/%2e%2e/settings.py").status_code == 404
