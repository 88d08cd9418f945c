"""`python -m tests.released` records what this version stores, for later ones to open."""

import json
import re
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import entempo_engine as en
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
        "directed": (
            {"time_zone": "Europe/Paris"},
            {"time_layers": ["nhpp", "hawkes", "sender_hawkes"], "blocks": "group"},
        ),
        "undirected": ({"directed": False}, {"kappa": "auto", "subset": {"top_nodes": 40}}),
        "two_mode": ({"bipartite": True}, {"time_layers": ["hawkes"]}),
    }
    record = {}
    for name, (options, params) in readings.items():
        dataset = admin.upload(example_csv(DAYS), **options)
        if "blocks" in params:
            path = f"/v1/datasets/{dataset['id']}/attributes?wait=60"
            admin.json("POST", path, content=f"node,group\n{groups}")
            path = path.replace("attributes", "pair-attributes")
            admin.json("POST", path, content="source,target,near\nbio-01,bio-02,1\n")
        effects = ["inertia", "same:group", "pair:near"] if "blocks" in params else ["inertia"]
        fit = admin.run("fit", dataset, mark_layers=["edge_poisson", "block"], **params)
        jobs = [
            fit,
            admin.run("simulate", fit=fit["id"], seed=1),
            admin.run("motifs", fit=fit["id"], seed=1, replicates=5),
            admin.run("replay", fit=fit["id"], seed=1, top_nodes=5),
            admin.run("reconstruct", dataset),
            admin.run("shuffle", dataset, seed=1),
            admin.run("motifs", dataset, seed=1, replicates=5),
            admin.run("unusual", dataset, period="6h"),
            admin.run("effects", dataset, effects=effects, statistics_rows=50),
            admin.run("recommend", dataset, top=2),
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
    record["growing"] = store_growing(admin)
    server.command("backup", f"{STEM}.backup")
    Path(f"{STEM}.json").write_text(json.dumps(record) + "\n")


def store_growing(admin):
    """A dataset that was appended to twice, with a fit and a forecast that follow it."""
    header, *rows = example_csv(DAYS).splitlines(keepends=True)
    dataset = admin.upload(b"".join([header, *rows[:200]]))
    params = {"time_layers": ["poisson"], "mark_layers": ["block"], "excitations": ["none"]}
    order = {"kind": "fit", "dataset": dataset["id"], "params": params, "follow": True}
    fit = admin.json("POST", "/v1/jobs?wait=60", json=order)
    order = {"kind": "predict", "params": {"fit": fit["id"], "top": 3}, "follow": True}
    following = [fit, admin.json("POST", "/v1/jobs?wait=60", json=order)]
    for stop in 260, 300:
        dataset = admin.append(dataset, b"".join([header, *rows[stop - 80 : stop]]))
        runs = [{"id": admin.latest(job)["latest"]["job"]} for job in following]
    return {
        "dataset": dataset,
        "events": admin.json("GET", f"/v1/datasets/{dataset['id']}/events")["rows"],
        "following": [job["id"] for job in following],
        "results": {job["id"]: digests(admin, job) for job in following + runs},
        "rest": b"".join([header, *rows[290:320]]).decode(),
    }


def store_fit():
    """As a user of the engine alone keeps one. Three weeks are enough for a daily cycle."""
    fit = en.compare_models(example_events(21), time_layers=["hawkes"], mark_layers=["block"])
    en.save(fit, f"{STEM}.fit")


def store_programs():
    """The manual's Python programs and shell scripts, by page."""
    checkout, sections = STEM.parents[2], []
    for page in checkout / "README.md", *sorted(checkout.glob("docs/*.md")):
        for language in "python", "sh":
            if code := re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S):
                sections.append(f"## {page.stem}\n\n```{language}\n{''.join(code)}```\n")
    Path(f"{STEM}.md").write_text("\n".join(sections))


with tempfile.TemporaryDirectory() as scratch, closing(LiveServer(Path(scratch))) as running:
    running.serve()
    store_lab(running)
store_fit()
store_programs()
