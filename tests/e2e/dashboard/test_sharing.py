"""Sharing, unsharing and deleting."""

from playwright.sync_api import expect

from tests.e2e.browser import Tab
from tests.e2e.study import IMAGE
from tests.service.replies import FIT


def test_sharing_and_deleting(tab, embedded_server):
    owner, colleague = embedded_server.new_user(), embedded_server.new_user()
    path = f"datasets/{owner.upload(name=IMAGE)['id']}"
    tab.sign_in(owner.token).open(f"{path}/sharing").page.get_by_label("Named users").fill(
        colleague.user["name"]
    )
    tab.press("Save")
    tab.sign_in(colleague.token).page.get_by_role("link", name=IMAGE).click()
    assert tab.part("sharing").card("Name and sharing").count() == 0
    tab.sign_in(owner.token).open(f"{path}/sharing").press("Delete")
    assert owner.get(f"/v1/{path}").status_code == 404


def test_unsharing_says_what_the_other_keeps_and_bars_new_runs(tab, user, embedded_server):
    colleague, dataset = embedded_server.new_user(), user.upload()
    path, name = f"datasets/{dataset['id']}", colleague.user["name"]
    user.patch(f"/v1/{path}", json={"shared_with": [name]})
    fit = colleague.run("fit", dataset, **FIT)
    tab.open(f"{path}/sharing").page.get_by_label("Named users").fill("")
    question = tab.declining(lambda: tab.press("Save"))
    assert name in question and "They keep finished results" in question
    assert colleague.get(f"/v1/{path}").status_code == 200
    assert "events: 1." in tab.press("Save").page.locator("#toast").inner_text()

    page = tab.sign_in(colleague.token).open(f"jobs/{fit['id']}/raster").page
    assert "no longer shared with you" in page.locator(".invitation").inner_text()
    assert page.locator("form").count() == 0
    assert page.locator("h1").inner_text().endswith(f"events among {dataset['nodes']} nodes")
    assert tab.take_refusals() == [404]


def test_lists_and_questions_tell_of_shared_jobs(tab, user, embedded_server):
    name, dataset = embedded_server.new_user().user["name"], user.upload()
    path, fit = f"datasets/{dataset['id']}", user.run("fit", dataset, **FIT)
    for shared in (path, f"jobs/{fit['id']}"):
        user.patch(f"/v1/{shared}", json={"shared_with": [name]})
    assert "Shared with 1 user" in tab.open("jobs").page.locator("main").inner_text()
    assert "Shared with 1 user" in tab.open(f"{path}/runs").card("All runs").inner_text()
    question = tab.part("sharing").declining(lambda: tab.press("Delete"))
    assert "stays readable" in question and name in question
    tab.page.get_by_label("Named users").fill("")
    assert "also lose your jobs" in tab.declining(lambda: tab.press("Save"))
    assert "Private" in tab.press("Save").part("runs").card("All runs").inner_text()


def test_renaming_in_an_old_tab_shares_nothing_again(tab, user, embedded_server):
    path, name = f"datasets/{user.upload()['id']}", embedded_server.new_user().user["name"]
    user.patch(f"/v1/{path}", json={"visibility": "lab", "shared_with": [name]})
    form = tab.open(f"{path}/sharing").card("Name and sharing")
    user.patch(f"/v1/{path}", json={"visibility": "private"})
    form.get_by_label("Name", exact=True).fill("renamed")
    tab.press("Save")
    now = user.json("GET", f"/v1/{path}")
    assert (now["name"], now["visibility"], now["shared_with"]) == ("renamed", "private", [])
    form.get_by_label("Name", exact=True).fill(" ")
    assert tab.press("Save").page.get_by_role("alert").inner_text() == "A dataset needs a name."


def test_an_older_tab_shows_who_has_signed_in_since(tab, user, embedded_server):
    other, newer = embedded_server.new_user(), Tab(None, embedded_server.url, beside=tab)
    tab.open("account")
    newer.sign_in(other.token).page.close()
    expect(tab.page.locator("h1")).to_have_text(other.user["name"])
