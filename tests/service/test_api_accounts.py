import json

import httpx
import pytest

from entempo_service import accounts
from entempo_service.database.schema import tokens
from entempo_service.errors import Refusal
from tests.conftest import DASHBOARD_ORIGIN
from tests.lab_services import wait_until
from tests.service.replies import FIT, ids, listed, refused


def new_token(server, user, **fields):
    token = user.json("POST", "/v1/tokens", json={"name": "laptop", **fields})
    return server.caller(token["token"], token)


def test_tokens_are_stored_hashed_and_can_be_revoked(server):
    user = server.new_user()
    laptop = new_token(server, user, scope="write")
    assert laptop.json("GET", "/v1/me")["name"] == user.user["name"]
    assert [token["name"] for token in listed(user, "/v1/tokens", limit=1)] == ["laptop", "first"]
    with server.database.read() as connection:
        assert laptop.token not in str(connection.execute(tokens.select()).all())
    assert user.delete(f"/v1/tokens/{laptop.user['id']}").status_code == 204
    response = laptop.get("/v1/me")
    refused(response, 401, "invalid_token")
    assert response.headers["WWW-Authenticate"] == "Bearer"


def test_a_token_expires_and_so_do_those_it_made(server):
    user = server.new_user()
    brief = new_token(server, user, scope="write", expires_in=3600)
    heir = new_token(server, brief)
    assert heir.json("GET", "/v1/me")["expires_at"] == brief.user["expires_at"]
    with server.database.write() as connection:
        an_hour_on = tokens.update().values(expires_at=tokens.c.expires_at - 3601)
        connection.execute(an_hour_on.filter_by(user_id=user.user["id"]))
    for expired in (brief, heir):
        refused(expired.get("/v1/me"), 401, "invalid_token")


def test_admins_manage_users(server):
    admin, user = server.admin, server.new_user()
    path = f"/v1/users/{user.user['id']}"
    refused(admin.post("/v1/users", json={"name": user.user["name"].upper()}), 409, "name_taken")
    assert user.user["id"] in ids(listed(admin, "/v1/users", limit=7))

    admin.json("PATCH", path, json={"max_queued_jobs": 3})
    assert user.json("GET", "/v1/me")["quotas"]["max_queued_jobs"] == 3
    admin.json("PATCH", path, json={"max_queued_jobs": None, "disabled": True})
    assert "disabled" in refused(user.get("/v1/me"), 401, "invalid_token")["detail"]
    admin.json("PATCH", path, json={"disabled": False, "admin": True})
    assert user.json("GET", path)["quotas"]["max_queued_jobs"] == server.settings.max_queued_jobs
    refused(user.patch(path, json={"disabled": True}), 409, "own_account")


def test_a_reset_of_tokens_is_told_to_the_user_and_cannot_be_erased(server):
    user = server.new_user()
    assert user.json("GET", "/v1/me")["token_resets"] == []
    [first] = listed(user, "/v1/tokens")
    reset = server.admin.json("POST", f"/v1/users/{user.user['id']}/token")
    intruder = server.caller(reset["token"])
    [replacement] = listed(intruder, "/v1/tokens")
    assert first["issued_by"] == replacement["issued_by"] == "admin"

    innocent = new_token(server, intruder, scope="write")
    refused(intruder.delete(f"/v1/tokens/{first['id']}"), 404, "not_found")
    assert intruder.delete(f"/v1/tokens/{replacement['id']}").status_code == 204
    assert [reset["by"] for reset in innocent.json("GET", "/v1/me")["token_resets"]] == ["admin"]
    assert "reset by admin" in refused(user.get("/v1/me"), 401, "invalid_token")["detail"]


def test_deleting_a_user_keeps_other_people_s_results(server):
    leaver, stayer = server.new_user(), server.new_user()
    dataset = leaver.upload()
    leaver.json("PATCH", f"/v1/datasets/{dataset['id']}", json={"visibility": "lab"})
    leaver.run("fit", dataset, **FIT)
    job = stayer.run("fit", dataset, **FIT)
    path = f"/v1/users/{leaver.user['id']}"
    refused(server.admin.delete(path), 409, "user_in_use")
    server.admin.json("PATCH", path, json={"disabled": True})
    assert server.admin.delete(path).status_code == 204
    refused(stayer.get(f"/v1/datasets/{dataset['id']}"), 404, "not_found")
    assert stayer.result(job)["summary"]["events"] == 400


def test_the_admin_token_is_drawn_once_and_follows_the_setting(database):
    with database.write() as connection:
        drawn = accounts.ensure_admin(connection, None)
        for configured in (None, drawn, "old", "new", None):
            assert accounts.ensure_admin(connection, configured) is None
        assert accounts.authenticate(connection, drawn).admin
        assert accounts.authenticate(connection, "new").admin
        with pytest.raises(Refusal):
            accounts.authenticate(connection, "old")


def test_only_configured_origins_may_read_replies(server):
    asking = {"Access-Control-Request-Method": "GET", "Origin": DASHBOARD_ORIGIN}
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        preflight = browser.options("/v1/queue", headers=asking)
        assert preflight.is_success
        assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
        for origin in (DASHBOARD_ORIGIN, f"{DASHBOARD_ORIGIN}.other", "null"):
            headers = browser.get("/v1/jobs", headers={"Origin": origin}).headers
            allowed = origin if origin == DASHBOARD_ORIGIN else None
            assert (headers.get("Access-Control-Allow-Origin"), headers["Vary"]) == (
                allowed,
                "Origin",
            )


def test_logs_name_requests_and_jobs_but_no_token(server):
    user = server.new_user()
    job = user.run("fit", user.upload(), **FIT)
    user.get(f"/v1/jobs/{user.token}?token={user.token}")
    request_id = user.get(f"/v1/jobs/{job['id']}").headers["X-Request-Id"]
    lines = wait_until(
        lambda: [line for line in server.output().splitlines() if request_id in line], "the log"
    )
    entry = json.loads(lines[0])
    assert (entry["job_id"], entry["user"], entry["status"]) == (job["id"], user.user["name"], 200)
    assert user.token not in server.output()
