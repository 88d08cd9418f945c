"""A result's methods: what was done, to which data, with which settings, and what to cite."""

import json
from collections.abc import Iterator
from typing import Any

from entempo_engine import analyses
from entempo_engine.analyses.declaration import Analysis
from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Source
from entempo_engine.reporting.wording import listed

_LONGEST_SETTING = 400


def methods(analysis: Analysis, source: Source, provenance: Json) -> Iterator[str]:
    """Paragraphs of plain text."""
    versions = dict(provenance.get("versions", {}))
    program = f"Entempo {versions.pop('entempo', '(version not recorded)')}"
    libraries = (
        f", with {listed(f'{name} {v}' for name, v in versions.items())}" if versions else ""
    )
    purpose = analyses.description(analysis.name)
    yield (
        f"The analysis {analysis.name} was run by {program}{libraries}. "
        f"Its task: {purpose[0].lower()}{purpose[1:]} {' '.join(_data(provenance))}"
    )
    yield f"Settings, apart from those left empty: {_settings(source.settings) or 'none recorded'}."
    yield f"Please cite {program}{''.join(f'; {work}' for work in analysis.cites)}."


def _data(provenance: Json) -> Iterator[str]:
    if digest := provenance.get("data_sha256"):
        version = provenance.get("dataset_version")
        yield f"The data{f', at version {version},' if version else ''} has the SHA-256 {digest}."
    elif digest := provenance.get("events_sha256"):
        yield f"The events, as they were read, have the SHA-256 {digest}."
    else:
        yield "The data's hash was not recorded."
    if options := _settings(provenance.get("read_options") or {}):
        yield f"It was read with {options}."
    for name, digest in provenance.get("attribute_sha256", {}).items():
        yield f"The attribute {name} has the SHA-256 {digest}."


def _settings(settings: Json) -> str:
    return "; ".join(f"{name} = {_value(value)}" for name, value in _flat(settings))


def _flat(settings: Json) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            value = {key: each for key, each in value.items() if each is not None}
        if value not in (None, [], {}):
            yield name, value


def _value(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_SETTING:
        return text
    return f"{text[:_LONGEST_SETTING]}… (cut here; the result's settings have it whole)"
