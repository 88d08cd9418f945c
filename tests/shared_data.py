"""Real files and reference values, which live beside the checkout and are never committed."""

import json
import os
from functools import cache
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("ENTEMPO_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
REFERENCE_FILES = [
    "snap/CollegeMsg.txt.gz",
    "copenhagen/sms.csv",
    "snap/email-Eu-core-temporal-Dept3.txt.gz",
]


def shared_path(name):
    if not FOLDER.is_dir() and not os.environ.get("CI"):
        pytest.skip(f"the real data files are not in {FOLDER}; set ENTEMPO_TEST_DATA")
    return FOLDER / name


def expected(name):
    return json.loads(shared_path("expected.json").read_text())[name]


@cache
def shared_events(name, directed=True, **options):
    from entempo_engine.reading import read_events

    return read_events(shared_path(name), directed=directed, **options)
