"""Every download on every tab holds what is drawn. The tabs and the downloads are found here."""

import re
from collections import Counter
from pathlib import PurePath
from urllib.parse import parse_qs, urlsplit

from tests.e2e import drawn

DOWNLOADS = re.compile(r"download|csv|graphml|\.\w+ \(", re.IGNORECASE)
CHOICES = "main .card, main > .toolbar"


def change_every_choice(tab):
    """Since a download that ignores a choice is right by default."""
    within = tab.page.locator(CHOICES).filter(has_not=tab.page.locator("form"))
    for menu in within.locator("select").all():
        if (other := menu.locator("option:not(:checked)")).count():
            menu.select_option(other.last.get_attribute("value"))
            tab.settle()
    for group in within.get_by_role("radiogroup").all():
        if (other := group.locator("label:not(:has(:checked))")).count():
            other.last.click()
            tab.settle()
    for slider in within.get_by_role("slider").all():
        slider.press("PageUp")
        tab.settle()


def check_download(study, button):
    """Gives the file's name."""
    page, asked, filters = study.tab.page, [], []
    card = button.locator("xpath=ancestor::section[1]")
    plot = button.locator("xpath=ancestor::*[contains(@class, 'js-plotly-plot')]")

    def note(request):
        asked.append(urlsplit(request.url).path)
        if "/tables/" in request.url:
            filters.append(parse_qs(urlsplit(request.url).query).get("filter"))

    page.on("request", note)
    name, content = study.tab.saved_by(lambda: button.dispatch_event("click"))
    page.remove_listener("request", note)
    if files := [path for path in asked if "/files/" in path]:
        assert content == study.api.get(files[0]).content != b""
    elif name.endswith(".csv"):
        [table] = (path for path in asked if "/tables/" in path)
        whole = study.api.get(table, params={"format": "csv"}).content
        link = card.get_by_role("link", name="as a table")
        if link.count():
            assert parse_qs(link.get_attribute("href")).get("filter") == filters[-1]
        drawn.check_rows(card, drawn.csv_rows(content), drawn.csv_rows(whole))
    elif name.endswith(".graphml"):
        drawn.check_graphml(card, content)
    else:
        drawn.check_picture(plot, content)
    return name


def check_view(study, title):
    page, names = study.tab.page, []
    change_every_choice(study.tab)
    buttons = page.locator("main").get_by_role("button", name=DOWNLOADS, include_hidden=True).all()
    for number, button in enumerate(buttons):
        try:
            names.append(check_download(study, button))
        except AssertionError as error:
            label = button.get_attribute("aria-label") or button.inner_text()
            error.add_note(f"Download {number + 1} on {title}: {label}")
            raise
    pictures = [name for name in names if name.endswith(".svg")]
    assert len(set(pictures)) == len(pictures) == page.locator(".plot").count(), title
    assert len(names) - len(pictures) >= page.locator("[data-table]").count(), title
    return names


def test_every_download_holds_what_is_drawn(study):
    names, jobs = [], set()
    for title in study.tabs():
        jobs.add(study.view(title)["id"])
        names += check_view(study, title)
    for job in jobs:
        if study.api.result({"id": job})["files"]:
            study.tab.open(f"jobs/{job}/details")
            names += check_view(study, "details")
    kinds = Counter(PurePath(name).suffix for name in names)
    assert kinds[".csv"] >= 20 and kinds[".svg"] >= 20 and kinds[".graphml"] >= 2
