"""Signing in, tokens, and the admin's page."""

from playwright.sync_api import expect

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
    assert page.evaluate("localStorage['entempo.token']") == token
    assert tab.press("Go back to your own").card("Upload").is_visible()
    tab.sign_in(read_only)

    tab.open("method")  # a view that polls would meet the refusal too
    user = embedded_server.caller(token)
    [made] = where(user.json("GET", "/v1/tokens")["rows"], name="wall screen")
    user.delete(f"/v1/tokens/{made['id']}")
    assert tab.open("jobs").page.locator("h1").inner_text() == "Sign in"
    assert ["401" in fault for fault in tab.take_faults()] == [True]


def test_an_admin_gives_and_takes_the_role_and_sets_a_quota(tab, embedded_server):
    admin, name = embedded_server.admin, f"deputy {id(tab)}"
    page = tab.sign_in(admin.token).open("admin").page
    laptop = page.viewport_size
    page.set_viewport_size({"width": laptop["width"], "height": 300})
    page.get_by_label("Name of a new user").fill(name)
    page.get_by_label("Make them an admin").check()
    token = tab.press("Add the user").page.get_by_label("New token:")
    expect(token).to_be_in_viewport()
    page.set_viewport_size({"width": 375, "height": 700})
    right = "(all) => Math.max(...all.map((each) => each.getBoundingClientRect().right))"
    assert page.locator("main button").evaluate_all(right) <= 375
    page.set_viewport_size(laptop)
    assert not page.get_by_label("Make them an admin").is_checked()
    deputy, row = embedded_server.caller(token.input_value()), page.get_by_role("row", name=name)
    before = deputy.json("GET", "/v1/me")

    tab.press("Remove admin", row).press("Quotas", row)
    page.get_by_role("spinbutton", name="Queued jobs").fill("7")
    tab.press("Save the quotas")
    after = deputy.json("GET", "/v1/me")
    assert (before["admin"], after["admin"]) == (True, False)
    assert after["quotas"] == before["quotas"] | {"max_queued_jobs": 7}

    tab.press("Disable", row)
    assert "disabled" in tab.sign_in(deputy.token).page.get_by_role("alert").inner_text()
    assert tab.take_refusals() == [401]


def test_a_user_learns_of_a_reset_and_can_shut_the_admin_out(tab, user, embedded_server):
    user.json("POST", "/v1/tokens", json={"name": "old", "scope": "write", "expires_in": 1e-3})
    page = tab.open("account").page
    assert [" expired" in row[0] for row in tab.cells("Tokens")] == [True, False]
    in_use = page.get_by_role("row", name="in use")
    assert "your only token" in tab.declining(lambda: tab.press("Revoke", in_use))
    assert user.get("/v1/me").is_success

    tab.open("method")
    token = embedded_server.admin.json("POST", f"/v1/users/{user.user['id']}/token")["token"]
    assert "reset by admin" in tab.open("jobs").page.get_by_role("alert").inner_text()
    assert tab.take_refusals() == [401]
    assert "reset by admin" in tab.sign_in(token).page.get_by_role("note").inner_text()
    own = tab.open("account").press("Replace all").page.get_by_label("New token:").input_value()
    assert embedded_server.caller(token).get("/v1/me").status_code == 401
    assert embedded_server.caller(own).get("/v1/me").is_success
    assert tab.press("Dismiss").open("account").card("Token resets").is_visible()
    assert page.get_by_role("note").count() == 0
