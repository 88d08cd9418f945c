"""Results as one HTML file, which opens with no server and no network."""

import os
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256
from html import escape
from importlib.util import find_spec
from pathlib import Path

from entempo_engine import analyses
from entempo_engine.document.sections import Section
from entempo_engine.errors import InputError
from entempo_engine.reporting.report import Report

_FOLDER = Path(__file__).parent


def write_report(results: Report | Iterable[Report], path: str | os.PathLike[str]) -> None:
    """Write the findings, figures, main tables and methods of some results to one HTML file.

    >>> import entempo_engine as en
    >>> events = en.example_events(days=7)
    >>> en.write_report([en.find_unusual(events), en.recommend(events)], "report.html")
    """
    reports = list(results) if isinstance(results, Iterable) else [results]
    if not reports or not all(isinstance(each, Report) and each.kind for each in reports):
        message = "`write_report` takes a list of the results of analyses, and then a path."
        raise InputError("bad_argument", message)
    titles = [analyses.load(report.kind).title for report in reports]
    # Made whole first, so that a failure leaves an earlier file as it was.
    Path(path).write_bytes(b"".join(document(titles, map(Section.of, reports))))


def document(titles: Sequence[str], sections: Iterable[Section]) -> Iterator[bytes]:
    """In pieces. A section is asked for only when it is reached, so one is held at a time."""
    scripts, hashes = _scripts()
    policy = (
        f"default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data: blob:"
    )
    links = (f'<li><a href="#result-{k}">{escape(t)}</a></li>' for k, t in enumerate(titles, 1))
    yield _bytes(
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<link rel="icon" href="data:,"><title>Entempo report</title>'
        f"<style>{(_FOLDER / 'report.css').read_text(encoding='utf-8')}</style></head>"
        f"<body><main><h1>Entempo report</h1>"
        + f"<nav><ol>{''.join(links)}</ol></nav>"
        * (len(titles) > 1)
    )
    for number, (title, section) in enumerate(zip(titles, sections, strict=True), 1):
        yield _bytes(f'\n<section id="result-{number}"><h2>{escape(title)}</h2>')
        yield from map(_bytes, section.html())
        yield b"</section>"
    yield b"\n</main>"
    for script in scripts:
        yield from (b"<script>", script, b"</script>")
    yield b"</body></html>\n"


@cache
def _scripts() -> tuple[list[bytes], str]:
    """Plotly's own and ours, and the hashes by which a browser runs these and no others."""
    package = find_spec("plotly")
    assert package is not None and package.origin is not None
    paths = Path(package.origin).parent / "package_data/plotly.min.js", _FOLDER / "report.js"
    scripts = [path.read_text(encoding="utf-8").encode() for path in paths]  # with plain newlines
    digests = (b64encode(sha256(script).digest()).decode() for script in scripts)
    return scripts, " ".join(f"'sha256-{digest}'" for digest in digests)


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
