"""Put the data beside one simulation of a model, binned for a raster and cut for animation."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from entempo_engine.analyses.common import (
    ModelSetting,
)
from entempo_engine.analyses.credit import MAXIMUM_ENTROPY
from entempo_engine.analyses.declaration import analysis
from entempo_engine.analyses.facts import Facts
from entempo_engine.analyses.on_fit import (
    fitted_model,
)
from entempo_engine.analyses.replay.cast import Ranking, places
from entempo_engine.analyses.replay.clip import Clip, cut_clip
from entempo_engine.analyses.replay.cost import cost
from entempo_engine.analyses.replay.figures import FIGURES
from entempo_engine.analyses.replay.findings import findings
from entempo_engine.analyses.replay.raster import raster_table
from entempo_engine.errors import InputError
from entempo_engine.events.gaps import gap_notices
from entempo_engine.events.motif_names import motif_names
from entempo_engine.events.sample import Sample
from entempo_engine.events.window import Window
from entempo_engine.models import Fit, Model
from entempo_engine.motifs.delta import check_delta, default_delta
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.headlines import Headline
from entempo_engine.reporting.report import Notice, Report, table
from entempo_engine.settings import Count, Instant, Length, Seed
from entempo_engine.surrogates.simulation import default_times
from entempo_engine.surrogates.simulation.notices import stability_notices
from entempo_engine.surrogates.simulation.simulator import Simulator

_BLOCKS = 40
_BINS = 160


def _prepare(settings: Any, facts: Facts) -> Any:
    if settings.start is not None and facts.clock.offset(settings.start) > facts.span + facts.slack:
        raise _late_start(settings.start, facts.clock.text(facts.span))
    if settings.delta is not None:
        check_delta(settings.delta, facts.fit_summary["train_span"])
    return settings.changed(model=fitted_model(settings.model, facts))


@analysis(
    question="what_happened",
    asks="Who was active when, and how did the network move?",
    title="Raster and animation",
    cites=(MAXIMUM_ENTROPY,),
    figures=FIGURES,
    action="Draw it",
    headline=Headline("nodes"),
    main=("model", "top_nodes", "start"),
    chosen=("delta",),
    fresh_seed=True,
    prepare=_prepare,
    cost=cost,
    findings=findings,
)
def replay(
    fit: Fit,
    model: ModelSetting | None = None,
    *,
    top_nodes: Annotated[int, Field(ge=2, le=300)] = 150,
    start: Instant | None = None,
    max_events: Annotated[Count, Field(le=30_000)] = 10_000,
    delta: Length | None = None,
    seed: Seed = 0,
    progress: Progress = SILENT,
) -> Report:
    """Tabulate the `data`, one draw of a `model`, and one of its Poisson `null`.

    With motif excitation, the model keeps the data's times in training and draws only the pairs.

    Settings:
        model: A row of the fit's `models`. Default: the featured model.
        top_nodes: Show so many of the nodes busiest in training.
        start: Where the animation begins. Default: the first event. The raster spans all time.
        max_events: The animation ends before a series passes so many events.
        delta: An event completes a motif this soon after another. Default: as for motifs.
        seed: For the two simulations.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=7), excitations=["reply"])
    >>> len(en.replay(fit, top_nodes=5).to_pandas("nodes"))
    5
    """
    window, chosen = fit.window, fit.model(model)
    training, clock = window.training.events, window.events.clock
    opening = _opening(window, start)
    delta = default_delta(window, progress) if delta is None else clock.length(delta)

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
    x, y = places(training, nodes).T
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
        "times": default_times(chosen.spec, False),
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
        raise _late_start(start, clock.text(end))
    return opening


def _late_start(start: Instant | None, end: str) -> InputError:
    message = f"The start {start} is not before the animation's end, at {end}."
    return InputError("bad_start", message)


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
