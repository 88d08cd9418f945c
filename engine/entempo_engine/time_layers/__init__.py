"""Time layers: when events happen. A per-sender layer is the same fit on another partition."""

from collections.abc import Callable
from dataclasses import dataclass

from entempo_engine.errors import InputError
from entempo_engine.events.window import Window
from entempo_engine.progress import SILENT, Progress
from entempo_engine.time_layers.hawkes import fit_hawkes
from entempo_engine.time_layers.nhpp import fit_nhpp
from entempo_engine.time_layers.partition import Partition
from entempo_engine.time_layers.poisson import fit_poisson
from entempo_engine.time_layers.rate import TimeFit, TimeSettings

_DEFAULTS = TimeSettings()


@dataclass(frozen=True)
class TimeLayer:
    name: str
    description: str
    per_sender: bool
    fit_groups: Callable[[str, Partition, TimeSettings, Progress], TimeFit]

    def fit(
        self, training: Window, settings: TimeSettings = _DEFAULTS, progress: Progress = SILENT
    ) -> TimeFit:
        if self.per_sender and not training.events.directed:
            message = f"{self.name} needs senders, but these events are undirected."
            raise InputError("needs_direction", message)
        groups = Partition.of(training, self.per_sender)
        return self.fit_groups(self.name, groups, settings, progress)


TIME_LAYERS = {
    layer.name: layer
    for layer in [
        TimeLayer("poisson", "One constant rate.", False, fit_poisson),
        TimeLayer("nhpp", "A constant rate in each of some equal time bins.", False, fit_nhpp),
        TimeLayer("hawkes", "Every event raises the rate for a while.", False, fit_hawkes),
        TimeLayer("sender_poisson", "One constant rate for each sender.", True, fit_poisson),
        TimeLayer("sender_hawkes", "Each sender's events raise their own rate.", True, fit_hawkes),
    ]
}
