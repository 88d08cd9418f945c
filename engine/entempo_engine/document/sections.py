"""One result in a report: its findings, notices, figures, tables and methods."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

import msgspec

from entempo_engine import analyses
from entempo_engine.document.listings import listing
from entempo_engine.document.methods import methods
from entempo_engine.reporting.charts import Json
from entempo_engine.reporting.figures import Figures, Part, Source
from entempo_engine.reporting.headlines import Headline
from entempo_engine.reporting.report import Notice, Report
from entempo_engine.reporting.wording import words


@dataclass(frozen=True)
class Section:
    """`provenance` is as in a result. `origin` says which dataset and job it came from."""

    kind: str
    source: Source
    notices: Sequence[Notice]
    provenance: Json
    origin: str = ""

    @classmethod
    def of(cls, report: Report) -> "Section":
        source = Source.of(report.summary, report.settings, report.tables)
        return cls(report.kind, source, report.notices, report.provenance)

    def html(self) -> Iterator[str]:
        analysis = analyses.load(self.kind)
        outline = analysis.figures.outline(self.source)
        yield _paragraph(f"{analysis.asks} {self.origin}", "about")
        yield _list((finding.text for finding in analysis.findings(self.source)), "findings")
        numbers = (
            f"<div><dt>{escape(label)}</dt><dd>{escape(str(text))}</dd></div>"
            for label, text in outline["numbers"]
        )
        yield f'<dl class="numbers">{"".join(numbers)}</dl>'
        yield _list((notice.message for notice in self.notices if not notice.minor), "notices")
        parts = [part for view in outline["views"] for part in view["parts"]]
        headline = analysis.headline.within(self.source.shapes)
        if not any(part["table"] == headline.table and part["columns"] for part in parts):
            outline["views"][0]["parts"].append(self._main_table(headline))
        for view in outline["views"]:
            if view["name"] != "overview":
                yield f"<h3>{escape(words(view['name']).capitalize())}</h3>"
            for part in view["parts"]:
                yield from self._part(analysis.figures, part)
        yield "<h3>Methods</h3>"
        yield from map(_paragraph, methods(analysis, self.source, self.provenance))
        yield _list((notice.message for notice in self.notices if notice.minor), "about")

    def _main_table(self, headline: Headline) -> Json:
        """The one that is printed, where the page shows it only as a figure."""
        columns = headline.among(self.source.shapes[headline.table]["columns"])
        part = Part(headline.table, words(headline.table).capitalize(), columns=columns)
        return part.described(self.source) | {"sort": headline.sort}

    def _part(self, figures: Figures, part: Json) -> Iterator[str]:
        if not (part["figure"] or part["columns"]):
            return
        figure = figures.figure(self.source, part["name"], {}) if part["figure"] else None
        told = figure["layout"]["meta"] if figure else part
        yield f"\n<figure><figcaption><h4>{escape(told['title'])}</h4>"
        yield f"{_paragraph(told['about'], 'about')}</figcaption>"
        if figure:
            # Without a <, no text can end the element or open a comment in it.
            data = msgspec.json.encode(figure).decode().replace("<", "\\u003c")
            yield f'<div class="chart"></div><script type="application/json">{data}</script>'
        if part["columns"]:
            yield listing(self.source, part)
        yield "</figure>"


def _paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text.strip())}</p>' if text else ""


def _list(texts: Iterable[str], style: str) -> str:
    items = "".join(f"<li>{escape(text)}</li>" for text in texts)
    return f'<ul class="{style}">{items}</ul>' if items else ""
