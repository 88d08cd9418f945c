"""The programs in the last release's manual still run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from entempo_engine.example import example_csv

MANUAL = (Path(__file__).parents[1] / "released/0.2.0.md").read_text()
PROGRAMS = {
    (page, language): code
    for page, language, code in re.findall(r"^## (\S+)\n\n```(\w+)\n(.*?)^```", MANUAL, re.M | re.S)
    if page != "lab-server"  # it installs servers, as tests/service/test_compose.py does
}


def test_there_are_programs_to_run():
    assert len(PROGRAMS) >= 20


@pytest.mark.parametrize(("page", "language"), PROGRAMS)
def test_a_released_program_runs(page, language, embedded_server, tmp_path, monkeypatch):
    user, code = embedded_server.new_user(), PROGRAMS[page, language]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENTEMPO_URL", embedded_server.url)
    monkeypatch.setenv("ENTEMPO_TOKEN", user.token)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    if "environ['JOB']" in code:
        monkeypatch.setenv("JOB", user.run("fit", user.upload(), excitations=["none"])["id"])
    if not re.search("^entempo example", code, re.M):
        for name in "example.csv", "events.csv", "export.csv":
            Path(name).write_bytes(example_csv(days=14))
    if language == "python":
        exec(code, {})
    else:
        done = subprocess.run(["bash", "-euo", "pipefail", "-c", code], capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
