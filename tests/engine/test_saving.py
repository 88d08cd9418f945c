"""The stored format is the one that the manual describes, and released files open."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import entempo_engine as en
from entempo_engine import saving
from entempo_engine.reading.log import with_zone_and_sides
from entempo_engine.saving.archive import pack
from entempo_engine.saving.records import CLASSES, FIELDS, FORMAT

TESTS = Path(__file__).parents[1]


@pytest.mark.parametrize("name", CLASSES)
def test_a_record_holds_all_of_its_class(name):
    needed = set(inspect.signature(CLASSES[name]).parameters) - {"files"}
    assert set(FIELDS[name].values()) == needed


def test_the_manual_describes_every_record_and_field():
    page = (TESTS.parent / "docs/stored-format.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", page, re.MULTILINE))
    assert {name: set(re.findall(r"`(\w+)`", text)) for name, text in rows.items()} == {
        name: set(stored) for name, stored in FIELDS.items()
    }
    assert f"format {FORMAT}" in page


def test_a_comparison_comes_back_with_its_tables(tmp_path):
    fit = en.compare_models(en.example_events(days=3), time_layers=["hawkes"])
    en.save(fit, tmp_path / "fit")
    loaded = en.load(tmp_path / "fit")
    assert (loaded.tables, loaded.notices, repr(loaded)) == (fit.tables, fit.notices, repr(fit))
    assert en.simulate(loaded).tables == en.simulate(fit).tables


@pytest.mark.parametrize("path", sorted(TESTS.glob("released/*.fit")), ids=lambda path: path.stem)
def test_a_released_fit_opens_in_a_fresh_interpreter(path):
    program = f"""
from entempo_engine.saving import from_bytes
fit = from_bytes(open({str(path)!r}, "rb").read())
import entempo_engine as en
for model in fit.models:
    assert en.simulate(fit, model=model.spec, horizon="1d").tables["events"].num_rows
print(len(fit.models), en.predict(fit, horizon="1d", top=3).tables["pairs"].num_rows)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "3 3\n"


def test_files_that_cannot_be_opened_say_why():
    whole = saving.to_bytes(en.example_events(days=1))
    flipped = whole[:300] + bytes([whole[300] ^ 1]) + whole[301:]
    for data, code in [
        (pack(None, FORMAT + 1), "newer_format"),
        (b"source,target,time", "bad_saved_file"),
        (whole[:-40], "bad_saved_file"),
        (flipped, "bad_saved_file"),
    ]:
        with pytest.raises(en.InputError) as refusal:
            saving.from_bytes(data)
        assert refusal.value.code == code


def test_events_stored_without_a_zone_take_it_from_their_report():
    stored = en.example_events(days=2)
    events = with_zone_and_sides(stored, {"time_zone": "Asia/Tokyo"})
    assert events.clock.offset("2026-01-06 09:00") == stored.clock.offset("2026-01-06 00:00")
