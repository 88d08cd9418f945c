"""Signing in, tokens, and the admin's page."""

from tests.e2e.study import MARKUP, where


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
