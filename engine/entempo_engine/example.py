"""The example dataset: messages in an imaginary institute, drawn by the simulator."""

import io

import numpy as np
from pyarrow import csv

from entempo_engine.events import Events
from entempo_engine.events import motif_names as names
from entempo_engine.events.clock import Clock
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.mark_layers import Marks
from entempo_engine.mark_layers.weights import Listed, Product
from entempo_engine.model import Process
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.model.third_nodes import ThirdNodes
from entempo_engine.simulation.simulator import generate
from entempo_engine.time_layers.rate import Cycle, TimeRate

_GROUPS = {"bio": 18, "chem": 16, "math": 14, "phys": 12}
_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86400.0
_A_MONDAY = Clock("1767571200", "seconds", dates=True)  # 2026-01-05


def example_events(days: int = 56, seed: int = 1) -> Events:
    """Four groups that write in office hours, mostly within the group, and reply and repeat.

    >>> example_events().n_nodes
    60
    """
    labels = [f"{group}-{k + 1:02}" for group, size in _GROUPS.items() for k in range(size)]
    group = np.repeat(np.arange(len(_GROUPS), dtype=np.int32), list(_GROUPS.values()))
    activity = np.random.default_rng(seed).lognormal(0.0, 0.7, len(labels))
    process = Process(_office_hours(days), _marks(activity, group), _follow_ups(activity))
    drawn = generate(process, labels, clock=_A_MONDAY, seed=seed)
    whole_seconds = np.floor(drawn.time + _A_MONDAY.offset(drawn.clock.origin))
    return Events.from_codes(
        drawn.source, drawn.target, whole_seconds, drawn.labels, _A_MONDAY, directed=True
    )


def example_csv(days: int = 56) -> bytes:
    file = io.BytesIO()
    csv.write_csv(example_events(days).to_table(), file)
    return file.getvalue()


def _office_hours(days: int) -> TimeRate:
    hour = np.arange(24)
    cycle = Cycle(_DAY, 0.0, np.where((hour >= 8) & (hour < 18), 2.0, 2 / 7))
    baseline = np.array([40 / _DAY])
    eta, beta = np.array([0.15]), np.array([1 / _HOUR])
    return TimeRate(False, days * _DAY, baseline[:, None], baseline, eta, beta, cycle)


def _marks(activity: np.ndarray, group: np.ndarray) -> Marks:
    source, target = np.divmod(np.arange(len(_GROUPS) ** 2, dtype=np.int32), len(_GROUPS))
    affinity = Listed(source, target, np.where(source == target, 12.0, 1.0), len(_GROUPS))
    return Marks.of_product(
        Product(activity, activity, group, affinity), PossiblePairs.among(len(group))
    )


def _follow_ups(activity: np.ndarray) -> FollowUps:
    delays = np.array([10 * _MINUTE, 3 * _HOUR])
    rho = np.zeros((len(names.DIRECTED), len(delays)))
    rho[names.RECIPROCITY] = 0.25, 0.05
    rho[names.REPETITION] = 0.04, 0.08
    rho[names.BROADCAST] = 0.08, 0.0
    return FollowUps(rho, 1 / delays, ThirdNodes.by_weight(activity, activity))
