"""`replay`: the series that are compared, and the tables of a raster and an animation."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from entempo_engine.analyses.replay.cast import Ranking, force_layout
from entempo_engine.analyses.replay.clip import Clip, cut_clip
from entempo_engine.analyses.replay.raster import raster_table
from entempo_engine.errors import InputError
from entempo_engine.events.clock import Instant
from entempo_engine.events.gaps import gap_notices
from entempo_engine.events.lengths import Length
from entempo_engine.events.motif_names import motif_names
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.models import Fit, Model, ModelName
from entempo_engine.motifs.delta import check_delta, default_delta
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice, Report, table
from entempo_engine.reporting.status import shows_progress
from entempo_engine.surrogates.simulation.notices import stability_notices
from entempo_engine.surrogates.simulation.simulator import Simulator

DEFAULT_NODES = 150
DEFAULT_EVENTS = 10_000
_BLOCKS = 40
_BINS = 160


@shows_progress
def replay(
    fit: Fit,
    model: ModelName | None = None,
    *,
    top_nodes: int = DEFAULT_NODES,
    start: Instant | None = None,
    max_events: int = DEFAULT_EVENTS,
    delta: Length | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Report:
    """The series are `data`, one simulation of the `model`, and one of its structure-only `null`.

    The raster spans all time. The animation runs from `start` until a series has `max_events`.
    """
    window, chosen = fit.window, fit.model(model)
    training, clock = window.training.events, window.events.clock
    opening = _opening(window, start)
    delta = default_delta(window, progress) if delta is None else clock.length(delta)
    check_delta(delta, window.split)

    progress.step("Simulating", 0.1)
    null = fit.model(chosen.spec.null)
    compared = {"data": Sample.of(window.events), "model": _run(chosen, window, seed, progress)}
    series = compared | {"null": _run(null, window, seed, progress)}

    progress.step("Counting events", 0.5)
    nodes = Ranking.of(training, np.arange(training.n_nodes), training.labels, top_nodes)
    blocks = Ranking.of(training, fit.blocks.of_node, fit.blocks.names, _BLOCKS)
    bins = window.bins(_BINS)
    raster = raster_table(compared, {"node": nodes, "block": blocks}, bins, progress)
    shown = {
        name: each.cut(0.0, min(each.end, window.events.core[1])) for name, each in series.items()
    }
    clip = cut_clip(shown, nodes, opening, max_events, delta, progress)

    progress.step("Placing the nodes", 0.8)
    x, y = force_layout(training, nodes).T
    instants = clock.column(bins.edges)
    tables = {
        "raster": raster,
        "bins": table(bin=np.arange(1, len(bins) + 1), start=instants[:-1], end=instants[1:]),
        "nodes": table(
            rank=np.arange(1, len(nodes) + 1),
            node=nodes.names,
            block=fit.blocks.names[fit.blocks.of_node[nodes.members]],
            train_events=nodes.train_events,
            x=x,
            y=y,
        ),
        "blocks": table(
            rank=np.arange(1, len(blocks) + 1),
            block=blocks.names,
            nodes=fit.blocks.sizes[blocks.members],
            train_events=blocks.train_events,
        ),
        **clip.tables,
    }
    summary = {
        "model": asdict(chosen.spec),
        "null": asdict(null.spec),
        "directed": training.directed,
        "motifs": list(motif_names(training.directed)),
        "delta": delta,
        **{f"{name}_events": len(sample) for name, sample in series.items()},
        "span": window.end,
        "split_time": clock.instant(window.split) if window.end > window.split else None,
        "animation_start": clock.instant(clip.start),
        "animation_end": clock.instant(clip.end),
        "clock": clock.describe(),
    }
    notices = (
        *gap_notices(window.events),
        *window.cut_notices(),
        *stability_notices(chosen),
        *_notices(fit, nodes, blocks, clip, max_events),
    )
    return Report(summary, tables, notices)


def _opening(window: Window, start: Instant | None) -> float:
    clock = window.events.clock
    opening = window.events.core[0] if start is None else max(clock.offset(start), 0.0)
    if opening >= (end := min(window.simulated_end, window.events.core[1])):
        message = f"The start {start} is not before the animation's end, at {clock.text(end)}."
        raise InputError("bad_start", message)
    return opening


def _run(model: Model, window: Window, seed: int, progress: Progress) -> Sample:
    """The training window from scratch, then a forecast given the real training events."""
    parts = [Simulator.training(model, window).draw(seed, 0, progress)]
    if window.end > window.split:
        simulated = replace(window, end=window.simulated_end)
        parts.append(Simulator.forecast(model, simulated).draw(seed, 1, progress))
    return replace(
        parts[0],
        time=np.concatenate([part.time for part in parts]),
        source=np.concatenate([part.source for part in parts]),
        target=np.concatenate([part.target for part in parts]),
        end=window.simulated_end,
    )


def _notices(
    fit: Fit, nodes: Ranking, blocks: Ranking, clip: Clip, max_events: int
) -> Iterator[Notice]:
    if len(nodes) < (n_nodes := fit.window.events.n_nodes):
        message = f"Only the {len(nodes):,} of {n_nodes:,} nodes busiest in training are shown."
        yield Notice("busiest_nodes_only", message, "nodes")
    if len(blocks) < len(fit.blocks):
        message = (
            f"Only the {len(blocks)} of {len(fit.blocks):,} blocks busiest in training are shown."
        )
        yield Notice("busiest_blocks_only", message, "blocks")
    first, last = fit.window.events.core
    if clip.end < min(fit.window.simulated_end, last):
        message = (
            f"The animation covers {100 * (clip.end - clip.start) / (last - first):.3g}% of the "
            f"time: it ends before a series passes {max_events:,} events. Give a later start to "
            "see another stretch."
        )
        yield Notice("animation_cut", message, "events")
    if clip.crowded:
        message = f"Over {max_events:,} events share the first instants, so some are left out."
        yield Notice("animation_crowded", message, "events")
