"""`python -m tests.released` records what this version stores, for later ones to open."""

import json
import re
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from entempo_engine import saving
from entempo_engine.compare import FitSettings, compare_models
from entempo_engine.example import example_csv, example_events
from tests.live_server import LiveServer
from tests.released.digests import digests

STEM = Path(__file__).parent.absolute() / version("entempo")
DAYS = 4


def store_lab(server):
    """Every job kind, on fits with every excitation, of each sort of dataset."""
    admin = server.admin
    groups = "".join(f"{node},{node[:3]}\n" for node in example_events(DAYS).labels)
    readings = {
        "directed": ({}, {"time_layers": ["nhpp", "hawkes", "sender_hawkes"], "blocks": "group"}),
        "undirected": ({"directed": False}, {"kappa": "auto", "subset": {"top_nodes": 40}}),
        "two_mode": ({"bipartite": True}, {"time_layers": ["hawkes"]}),
    }
    record = {}
    for name, (options, params) in readings.items():
        dataset = admin.upload(example_csv(DAYS), **options)
        if "blocks" in params:
            path = f"/v1/datasets/{dataset['id']}/attributes?wait=60"
            admin.json("POST", path, content=f"node,group\n{groups}")
        fit = admin.run("fit", dataset, mark_layers=["edge_poisson", "block"], **params)
        jobs = [
            fit,
            admin.run("simulate", fit=fit["id"], seed=1),
            admin.run("motifs", fit=fit["id"], seed=1, replicates=5),
            admin.run("replay", fit=fit["id"], seed=1, top_nodes=5),
            admin.run("reconstruct", dataset),
        ]
        models = {model["excitation"]: model for model in admin.result(fit)["summary"]["models"]}
        predictions = [admin.run("predict", fit=fit["id"], model=m, top=3) for m in models.values()]
        record[name] = {
            "dataset": dataset,
            "fit": fit,
            "models": admin.rows(fit, "models"),
            "results": {job["id"]: digests(admin, job) for job in jobs + predictions},
            "surprises": [
                {"model": job["params"]["model"], "rows": admin.rows(job, "surprises")}
                for job in predictions
            ],
        }
    server.command("backup", f"{STEM}.backup")
    Path(f"{STEM}.json").write_text(json.dumps(record) + "\n")


def store_fit():
    """As a user of the engine alone keeps one. Three weeks are enough for a daily cycle."""
    settings = FitSettings(time_layers=["hawkes"], mark_layers=["block"])
    Path(f"{STEM}.fit").write_bytes(
        saving.to_bytes(compare_models(example_events(21), settings).fit)
    )


def store_programs():
    """The manual's Python programs, by page."""
    pages = sorted((STEM.parents[2] / "docs").glob("*.md"))
    found = {
        p.stem: re.findall(r"^```python\n(.*?)^```", p.read_text(), re.M | re.S) for p in pages
    }
    sections = (
        f"## {page}\n\n```python\n{''.join(code)}```\n" for page, code in found.items() if code
    )
    Path(f"{STEM}.md").write_text("\n".join(sections))


with tempfile.TemporaryDirectory() as scratch, closing(LiveServer(Path(scratch))) as running:
    running.serve()
    store_lab(running)
store_fit()
store_programs()
