"""Every number of every job kind, far beyond any sense, gets a short and clear answer."""

import re

import pytest

from entempo_service.kinds import KINDS
from tests.live_server import event_file
from tests.service.replies import FIT

EXTREMES = {"integer": [2**64, -(10**400)], "number": [1e308]}


def with_one_extreme(schema, definitions):
    """Values of this schema that set one of its numbers, and leave out all else."""
    schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], schema)
    yield from EXTREMES.get(schema.get("type"), ())
    for choice in schema.get("anyOf", ()):
        yield from with_one_extreme(choice, definitions)
    for value in with_one_extreme(schema["items"], definitions) if "items" in schema else ():
        yield [value] * schema.get("minItems", 1)
    for name, member in schema.get("properties", {}).items():
        yield from ({name: value} for value in with_one_extreme(member, definitions))


@pytest.fixture(scope="module")
def inputs(embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(event_file(60, nodes=5), time_origin="2024-05-01")
    return user, dataset, user.run("fit", dataset, **FIT)


@pytest.mark.parametrize("kind", KINDS)
def test_no_number_gives_a_fault_or_a_page_of_digits(inputs, kind):
    user, dataset, fit = inputs
    schema = KINDS[kind].params.model_json_schema()
    usual = {"fit": fit["id"]} if "fit" in schema.get("required", ()) else {}
    if kind == "fit":
        usual = FIT
    else:
        schema["properties"].pop("subset", None)  # the same in every kind
    tried = list(with_one_extreme(schema, schema.get("$defs", {})))
    assert tried
    for params in tried:
        order = {"kind": kind, "dataset": dataset["id"], "params": usual | params}
        response = user.post("/v1/jobs", json=order)
        assert response.status_code in (202, 422), (params, response.text)
        if response.is_success:
            error = user.ended(response.json())["error"] or {"code": "", "message": ""}
        else:
            error = response.json() | {"message": response.json()["detail"]}
        assert error["code"] not in ("internal_error", "memory_limit", "worker_lost"), params
        own_words = re.sub("10{25,}", "", error["message"])  # it may quote what was sent
        assert not re.search(r"[\d,]{30}|\b(inf|nan)\b", own_words), params
