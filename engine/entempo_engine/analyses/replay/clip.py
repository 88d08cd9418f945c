"""The stretch of time that is animated: its events among the shown nodes, and their motifs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from entempo_engine.analyses.replay.cast import Ranking
from entempo_engine.events.motif_names import motif_names
from entempo_engine.events.sample import Sample
from entempo_engine.motifs.delays import completes_motif
from entempo_engine.numerics.arrays import Counts, Flags
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import table

_TIMELINE_BINS = 120


@dataclass(frozen=True)
class Clip:
    """`crowded` says that a series lost events because too many of them share the last instant."""

    start: float
    end: float
    crowded: bool
    tables: dict[str, pa.Table]


def cut_clip(
    series: Mapping[str, Sample],
    nodes: Ranking,
    start: float,
    most_events: int,
    delta: float,
    progress: Progress,
) -> Clip:
    """From `start` until a series has `most_events`. Thinning at random would break up motifs."""
    shown = {name: _among(sample, nodes, start) for name, sample in series.items()}
    end = min(_end(series[name], rows, start, most_events) for name, rows in shown.items())
    events, timeline, crowded = [], [], False
    for name, sample in series.items():
        rows = shown[name][sample.time[shown[name]] <= end]
        crowded |= len(rows) > most_events
        rows = rows[:most_events]
        part, flags = sample.rows(rows), _completions(sample, rows, delta, progress)
        motifs = dict(zip(motif_names(sample.directed), flags.T, strict=True))
        columns = part.to_table()
        ends = {key: columns[key] for key in ("source", "target", "time")}
        events.append(table(series=pa.repeat(name, len(rows)), **ends, **motifs))
        timeline.append(_timeline(name, part, motifs, start, end))
    tables = {"events": pa.concat_tables(events), "timeline": pa.concat_tables(timeline)}
    return Clip(start, end, crowded, tables)


def _among(sample: Sample, nodes: Ranking, start: float) -> Counts:
    is_shown = nodes.of_node >= 0
    late = sample.time >= start - sample.slack
    return np.flatnonzero(is_shown[sample.source] & is_shown[sample.target] & late)


def _end(sample: Sample, rows: Counts, start: float, most_events: int) -> float:
    """The last instant whose events all fit, or else the first one after the start."""
    if len(rows) <= most_events:
        return sample.end
    time = sample.time[rows]
    fitting, later = time[(time > start) & (time < time[most_events])], time[time > start]
    return float(fitting[-1] if len(fitting) else later[0] if len(later) else sample.end)


def _completions(sample: Sample, rows: Counts, delta: float, progress: Progress) -> Flags:
    """Judged against every earlier event, also those of nodes that are not shown."""
    if not len(rows):
        return np.zeros((0, len(motif_names(sample.directed))), bool)
    first = np.searchsorted(sample.time, sample.time[rows[0]] - delta - 2 * sample.slack)
    return completes_motif(sample.rows(slice(first, rows[-1] + 1)), delta, progress)[rows - first]


def _timeline(
    name: str, part: Sample, motifs: Mapping[str, Flags], start: float, end: float
) -> pa.Table:
    edges = np.linspace(start, end, _TIMELINE_BINS + 1)
    bins, instants = np.searchsorted(edges[1:-1], part.time), part.clock.column(edges)
    return table(
        series=pa.repeat(name, _TIMELINE_BINS),
        start=instants[:-1],
        end=instants[1:],
        events=np.bincount(bins, minlength=_TIMELINE_BINS),
        **{
            key: np.bincount(bins[flags], minlength=_TIMELINE_BINS) for key, flags in motifs.items()
        },
    )
