"""Every analysis is the same in the engine, over HTTP, in the client and on the command line."""

import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import entempo_engine as en
from entempo_engine import analyses
from entempo_engine.example import example_csv
from entempo_service.client import Client, EntempoError
from tests.analysis_cases import SMALL_FIT, frames, quick, run
from tests.e2e.browser import Tab, chromium
from tests.live_server import ENTEMPO

TOY = '''"""Count the events of the busiest senders."""

from entempo_engine.analyses.common import EVERYTHING, SubsetSetting
from entempo_engine.analyses.declaration import analysis
from entempo_engine.analyses.facts import Cost
from entempo_engine.events import Events
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.charts import BLUE, column, dots
from entempo_engine.reporting.figures import Drawing, Figures, Part
from entempo_engine.reporting.report import Notice, Report, table
from entempo_engine.settings import Count


def draw(source, ask):
    least = ask.among("least", "At least", {0: "Any", 10**6: "A million"})
    sent = [n for n in column(source.rows("senders"), "events") if n >= least]
    return Drawing([dots("Sent", range(len(sent)), sent, BLUE)], {}, filter=[f"events:ge:{least}"])


@analysis(
    figures=Figures([Part("senders", "Busiest", draw, columns=["events"])]),
    question="what_happened",
    asks="Who sent most?",
    title="Senders",
    cost=lambda settings, facts: Cost.of_work(0, 0, settings.how_many),
)
def count_senders(
    events: Events,
    *,
    subset: SubsetSetting = EVERYTHING,
    how_many: Count = 3,
    progress: Progress = SILENT,
) -> Report:
    """Count what each node sent.

    Settings:
        how_many: The number of senders to list.
    """
    sent = sorted(subset.apply(events).out_strength, reverse=True)
    notice = Notice("few", "Only a few.", "senders")
    return Report({}, {"senders": table(events=sent[:how_many])}, (notice,))
'''


def command(server, token, *arguments):
    environment = os.environ | {"ENTEMPO_URL": server.url, "ENTEMPO_TOKEN": token}
    return subprocess.check_output([ENTEMPO, *map(str, arguments)], env=environment, text=True)


@pytest.fixture(scope="module")
def lab(embedded_server):
    user = embedded_server.new_user()
    dataset = user.upload(example_csv(days=4))
    return user, dataset, user.run("fit", dataset, **SMALL_FIT)


@pytest.mark.parametrize("kind", analyses.KINDS)
def test_one_seed_gives_the_same_tables_at_every_door(kind, lab, embedded_server):
    user, dataset, fit = lab
    on_fit, settings = en.Events not in analyses.load(kind).sources, quick(kind)
    source = {"fit": fit["id"]} if on_fit else {"dataset": dataset}
    flags = []
    for name, value in settings.items():
        for each in value if isinstance(value, list) else [value]:
            flags += [f"--{name.replace('_', '-')}", each]
    printed = command(
        embedded_server, user.token, kind, (fit if on_fit else dataset)["id"], "--json", *flags
    )
    with Client(embedded_server.url, user.token) as client:
        jobs = [client.run(kind, **source, **settings), client.job(json.loads(printed)["id"])]
        jobs.append(client.job(user.run(kind, **source, **settings)["id"]))
        report = run(kind, en.example_events(days=4))
        for job in jobs:
            assert job.result["provenance"]["params"] == report.settings | (
                {"fit": source.get("fit")} if "fit" in job.state["params"] else {}
            )
            assert job.findings == job.result["findings"] == report.findings
            assert job.figures == report.figures
            assert list(job.result["tables"]) == list(report.tables)
        assert jobs[0].plot().layout.meta == report.plot().layout.meta
        for name, frame in frames(report).items():
            first, *others = (job.table(name)[list(frame)] for job in jobs)
            assert all(first.equals(other) for other in others)
            for column in frame.select_dtypes("number"):
                expected = pytest.approx(frame[column].tolist(), rel=1e-5, abs=1e-9, nan_ok=True)
                assert first[column].astype(float).tolist() == expected, (name, column)


def test_a_new_analysis_needs_its_folder_and_one_line(install, tmp_path, monkeypatch):
    engine = shutil.copytree(Path(en.__file__).parent, tmp_path / "entempo_engine")
    (engine / "analyses/senders").mkdir()
    (engine / "analyses/senders/__init__.py").write_text(TOY)
    with (engine / "__init__.pyi").open("a") as listed:
        listed.write("from .analyses.senders import count_senders as count_senders\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    expected = [{"events": n} for n in sorted(en.example_events(days=4).out_strength)[:-3:-1]]
    with closing(install("embedded")) as server:
        server.serve()
        user = server.new_user()
        dataset = user.upload(example_csv(days=4))
        assert user.rows(user.run("senders", dataset, how_many=2), "senders") == expected
        assert "The number of senders to list." in user.get("/openapi.json").text
        asked = "senders", dataset["id"], "--how-many", 2, "--table", "senders", "--json"
        assert json.loads(command(server, user.token, *asked)) == expected
        assert "--how-many" in command(server, user.token, "senders", "--help")
        with Client(server.url, user.token) as client:
            assert list(client.run("senders", dataset, how_many=2.0).rows("senders")) == expected
            with pytest.raises(EntempoError, match="how_many"):
                client.run("senders", dataset, how_many=0)
            job = client.run("senders", dataset, how_many=2)
        with chromium() as browser:
            tab = Tab(browser, server.url).sign_in(user.token).open(f"jobs/{job.id}")
            card, sent = tab.card("Busiest"), [row["events"] for row in expected]
            assert tab.traces("Busiest")["Sent"]["y"] == sent
            assert tab.cells("Busiest") == [[str(events)] for events in sent]
            assert "Only a few." in card.inner_text()
            card.get_by_text("A million").click()
            assert tab.settle().traces("Busiest")["Sent"]["y"] == []
            assert len(tab.download(card.get_by_label("download CSV")).splitlines()) == 1
            card.get_by_role("link", name="as a table").click()
            tab.card("Tables").get_by_text("No row matches.").wait_for()
            assert tab.faults == []
