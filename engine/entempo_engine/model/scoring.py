"""The intensity that any process gives each observed event."""

from entempo_engine.events import Window
from entempo_engine.model import Process
from entempo_engine.model.sweep import Sweep
from entempo_engine.model.third_nodes import ThirdNodes
from entempo_engine.numerics.arrays import Floats
from entempo_engine.progress import Progress


def intensities(process: Process, kappa: float, window: Window, progress: Progress) -> Floats:
    """lambda of each event's own pair given strictly earlier events, kappa-mixed in the test."""
    events, pairs, test = window.events, window.events.pairs, slice(window.n_train, None)
    values = process.marks.probability(pairs.source, pairs.target)[pairs.of_event]
    mixed = process.marks.mixed(kappa).probability(pairs.source, pairs.target)
    values[test] = mixed[pairs.of_event[test]]
    values *= process.rate.at_events(window)
    if follow_ups := process.follow_ups:
        third = follow_ups.third or ThirdNodes.uniform(events.n_nodes)
        values += Sweep(events, follow_ups.beta, progress).excitation(follow_ups.rho, third)
    return values
