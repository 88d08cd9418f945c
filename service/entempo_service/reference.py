"""`python -m entempo_service.reference` prints the manual's page of settings."""

import json
from collections.abc import Iterator

from entempo_engine import analyses
from entempo_engine.events.subset import Subset
from entempo_engine.events.window import Split
from entempo_engine.settings import LENGTH_HELP, Validated
from entempo_engine.values import Schema, shapes_of

_OPENING = """# Settings

These are the `params` of a job, the keywords of the engine and the client, and the options of a
command. A **length** is a number in the data's time unit (seconds for dates), or text such as `2h`
or `7d`. A **model** has a `time`, `marks` and an `excitation`. Except in JSON, it may be written as
`hawkes,block,reply`, and a split as its fraction. `make reference` makes this page from the code.
"""
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_GROUPS = {"Subset": "[subset](#subset)", "Split": "[split](#split)", "ModelChoice": "model"}


def page() -> str:
    parts = [_OPENING]
    for kind in analyses.KINDS:
        analysis = analyses.load(kind)
        takes = " or ".join(
            "a fit" if s.__name__ == "Fit" else "a dataset" for s in analysis.sources
        )
        seed = " A server draws a seed that is left out." * analysis.fresh_seed
        use = f"It takes {takes}, and is `{analysis.work.__name__}` in the engine.{seed}"
        about = f"{analyses.description(kind)}\n{use}"
        parts.append(_section(kind, about, analysis.settings))
    groups = (
        _section(g.__name__.lower(), g.json_schema()["description"], g) for g in (Subset, Split)
    )
    return "\n".join([*parts, *groups])


def _section(name: str, about: str, settings: type[Validated]) -> str:
    head = f"## {name}\n\n{about}\n\n| setting | takes | default | meaning |\n|---|---|---|---|\n"
    return head + "".join(_rows(settings))


def _rows(settings: type[Validated]) -> Iterator[str]:
    schema = settings.json_schema()
    for name, field in schema["properties"].items():
        default = field.get("default")
        if isinstance(default, dict):
            default = {
                k: v for k, v in default.items() if v is not None and name != "subset"
            } or None
        shown = "" if default in (None, []) else f"`{json.dumps(default).strip(chr(34))}`"
        text = field["description"].replace(f" {LENGTH_HELP}", "")
        yield f"| `{name}` | {_takes(field, schema)} | {shown} | {text} |\n"


def _takes(field: Schema, root: Schema) -> str:
    shapes = shapes_of(field, root)
    if any("examples" in shape for shape in shapes):
        shapes = [{"type": "length"}, *(s for s in shapes if {"enum", "const"} & s.keys())]
    return " or ".join(_shape(shape, root) for shape in shapes)


def _shape(shape: Schema, root: Schema) -> str:
    if choices := [shape["const"]] if "const" in shape else shape.get("enum"):
        return ", ".join(f"`{choice}`" for choice in choices)
    if shape["type"] == "array":
        return f"list of {_takes(shape['items'], root)}"
    bounds = (
        f"{sign} {shape[key]:,}" for key, sign in _BOUNDS.items() if shape.get(key, 2**31) < 2**31
    )
    return _GROUPS.get(shape.get("title", "")) or f"{shape['type']} {', '.join(bounds)}".strip()


if __name__ == "__main__":
    print(page(), end="")
