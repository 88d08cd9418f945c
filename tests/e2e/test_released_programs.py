"""The Python programs in each release's manual still run."""

import re
from pathlib import Path

import pytest

from entempo_engine.example import example_csv

PROGRAMS = {
    f"{path.stem} {page}": code
    for path in sorted(Path(__file__).parents[1].glob("released/*.md"))
    for page, code in re.findall(
        r"^## (\S+)\n\n```python\n(.*?)^```", path.read_text(), re.M | re.S
    )
}


def test_there_are_programs_to_run():
    assert len(PROGRAMS) >= 7


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_released_program_runs(name, embedded_server, tmp_path, monkeypatch):
    user = embedded_server.new_user()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENTEMPO_URL", embedded_server.url)
    monkeypatch.setenv("ENTEMPO_TOKEN", user.token)
    monkeypatch.setenv("no_proxy", "*")
    if "JOB" in PROGRAMS[name]:
        monkeypatch.setenv("JOB", user.run("fit", user.upload(), excitations=["none"])["id"])
    Path("example.csv").write_bytes(example_csv())
    exec(PROGRAMS[name], {})
