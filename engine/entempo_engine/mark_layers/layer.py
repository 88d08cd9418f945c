"""The interface of a mark layer, and its count of parameters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers.marks import MarkFit
from entempo_engine.progress import Progress


@dataclass(frozen=True)
class MarkLayer:
    name: str
    description: str
    fit: Callable[[Events, Blocks, Progress], MarkFit]


def parameter_counts(events: Events, joint: int) -> tuple[int, int]:
    """Joint and conditional counts: the latter leaves the senders' shares to the time layer."""
    shares = int(np.count_nonzero(events.out_strength)) - 1 if events.directed else 0
    return joint, joint - shares
