import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import schemathesis
import yaml
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from entempo_service.api import create_app
from tests.service.replies import FIT, refused

DOCUMENT = Path(__file__).parents[2] / "openapi.yaml"
SPEC = yaml.load(DOCUMENT.read_text(), yaml.CSafeLoader)
OPERATIONS = [(method.upper(), path) for path, item in SPEC["paths"].items() for method in item]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
    checks.negative_data_rejection,
]
EXAMPLES = 12
HUGE = [2**63, 2**64, -(2**64), 10**400]


def test_openapi_yaml_follows_the_code():
    command = [sys.executable, "-m", "entempo_service.api"]
    written = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    matches = written == DOCUMENT.read_text()
    assert matches, "run: python -m entempo_service.api > openapi.yaml"


def test_every_route_is_described(embedded_server):
    routes = {
        (method, re.sub(r"<(?:path:)?(\w+)>", r"{\1}", rule.rule))
        for rule in create_app(embedded_server.settings).url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/v1")
    }
    assert routes == {operation for operation in OPERATIONS if operation[1].startswith("/v1")}


def test_the_manual_needs_no_token_and_no_other_host(embedded_server):
    with httpx.Client(base_url=embedded_server.url, trust_env=False) as nobody:
        assert nobody.get("/openapi.json").json() == SPEC
        page = nobody.get("/docs")
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")
        assets = re.findall(r'(?:src|href)="(.*?)"', page.text)
        assert len(assets) == 4
        for asset in assets:
            assert asset.startswith("docs/") and nobody.get(asset).status_code == 200
        refused(nobody.get("/nowhere"), 404, "not_found")
        refused(nobody.get("/healthz?" + "x" * 10_000), 414, "url_too_long")
        refused(nobody.put("/healthz"), 405, "method_not_allowed")
    refused(embedded_server.admin.get("/v1/me?verbose=1"), 422, "invalid_parameters")


@pytest.fixture(scope="module")
def api(server):
    return schemathesis.openapi.from_dict(SPEC | {"servers": [{"url": server.url}]})


@pytest.fixture(scope="module")
def tester(server):
    """An admin with things to act on, since made-up ids would meet nothing but 404."""
    user, other = server.new_user(), server.new_user()
    server.admin.json("PATCH", f"/v1/users/{user.user['id']}", json={"admin": True})
    dataset = user.upload()
    fit = user.run("fit", dataset, **FIT)
    user.things = {"datasets": dataset["id"], "jobs": fit["id"], "users": other.user["id"]}
    yield user
    server.admin.json("PATCH", f"/v1/users/{user.user['id']}", json={"disabled": True})
    server.admin.delete(f"/v1/users/{user.user['id']}")


def aim(case, things):
    """Point a generated request at what exists, and take out its wait."""
    if "id" in case.path_parameters and case.method != "DELETE":
        case.path_parameters["id"] = things.get(case.path.split("/")[2], "none")
    if "/tables/" in case.path:
        case.path_parameters["name"] = "nodes"
    if isinstance(case.body, dict) and case.path == "/v1/jobs":
        if isinstance(case.body.get("dataset"), str):
            case.body["dataset"] = things["datasets"]
        params = case.body.get("params")
        if isinstance(params, dict) and isinstance(params.get("fit"), str):
            params["fit"] = things["jobs"]
        if isinstance(wait := case.query.get("wait"), int | float) and 0 < wait <= 60:
            case.query["wait"] = 0


def enlarged(value, huge):
    if isinstance(value, dict):
        return {name: enlarged(member, huge) for name, member in value.items()}
    if isinstance(value, list):
        return [enlarged(member, huge) for member in value]
    return huge if type(value) is int else value


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_replies_follow_the_document(server, api, tester, method, path):
    modes = schemathesis.GenerationMode
    operation = api[path][method]
    valid, invalid = (operation.as_strategy(mode) for mode in (modes.POSITIVE, modes.NEGATIVE))
    authorization = {"Authorization": f"Bearer {tester.token}"}

    @seed(0)
    @settings(
        max_examples=EXAMPLES * (5 if (method, path) == ("POST", "/v1/jobs") else 1),
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(valid | invalid, st.sampled_from(HUGE))
    def check(case, huge):
        aim(case, tester.things)
        case.call_and_validate(base_url=server.url, headers=authorization, checks=CHECKS)
        # The generator keeps to 64 bits, and JSON does not.
        before = case.body, case.query
        case.body, case.query = enlarged(case.body, huge), enlarged(case.query, huge)
        if (case.body, case.query) != before:
            assert case.call(base_url=server.url, headers=authorization).status_code < 500

    check()
