"""Simulated events as tables, with the user's node labels and clock."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from entempo_engine.events import Window
from entempo_engine.events.sample import Sample
from entempo_engine.model import Model
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Report, table
from entempo_engine.simulation.notices import count_notices, stability_notices
from entempo_engine.simulation.simulator import Simulator
from entempo_engine.surrogates.ensemble import run_replicates


class Draws(NamedTuple):
    """The events of consecutive replicates, end to end, and how many each replicate has."""

    sizes: Counts
    time: Floats
    source: Ids
    target: Ids


def join(parts: Iterable[tuple[Counts, Floats, Ids, Ids]]) -> Draws:
    return Draws(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def draw_replicates(
    simulator: Simulator,
    seed: int,
    replicates: range,
    total: int,
    threads: int,
    progress: Progress = SILENT,
) -> Draws:
    def draw(replicate: int, progress: Progress) -> Draws:
        sample = simulator.draw(seed, replicate, progress)
        return Draws(np.array([len(sample)]), sample.time, sample.source, sample.target)

    return join(run_replicates(draw, replicates, total, threads, progress))


def simulation_report(
    model: Model, window: Window, start: float, end: float, draws: Draws
) -> Report:
    """`start` is 0 for the training window, and the split for a forecast."""
    sizes, time, source, target = draws
    numbers, clock = np.arange(len(sizes)), window.events.clock
    laid_out = replace(Sample.training(window), time=time, source=source, target=target)
    events = laid_out.to_table().add_column(0, "replicate", pa.array(np.repeat(numbers, sizes)))
    notices = stability_notices(model)
    if start == 0:
        observed = window.n_train
        notices += count_notices(sizes, observed, "training", "events")
    else:
        observed = window.events.count_until(end) - window.n_train
    summary = {
        "model": asdict(model.spec),
        "window": "forecast" if start else "train",
        "start": clock.instant(start),
        "end": clock.instant(end),
        "replicates": len(sizes),
        "events": len(time),
        "mean_events": float(sizes.mean()),
        "observed_events": observed if end <= window.end + window.events.slack else None,
        "directed": window.events.directed,
        "clock": clock.describe(),
    }
    tables = {"events": events, "replicates": table(replicate=numbers, events=sizes)}
    return Report(summary, tables, tuple(notices))
