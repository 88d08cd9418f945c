"""The test events of lowest conditional intensity under a model."""

import numpy as np
import pyarrow as pa

from entempo_engine.events.window import Window
from entempo_engine.models import Model
from entempo_engine.models.scoring import Scorer
from entempo_engine.numerics.arrays import Flags
from entempo_engine.progress import Progress
from entempo_engine.reporting.report import table


def surprises(
    model: Model, window: Window, wanted: Flags, top: int, progress: Progress
) -> pa.Table:
    """The `top` test events of wanted nodes with the lowest intensity, given all before them."""
    events, pairs = window.events, window.events.pairs
    test = np.arange(window.n_train, len(events))
    test = test[wanted[events.source[test]] | wanted[events.target[test]]]
    scorer = Scorer(events, window.split, window.end, progress)
    values = scorer.intensities(model.after_split)[test - window.n_train] if len(test) else test
    least = np.argsort(values, kind="stable")[:top]
    chosen = test[least]
    first_of_pair = pairs.order[pairs.starts[pairs.of_event[chosen]]]
    with np.errstate(divide="ignore"):  # an impossible event comes first, with a null
        logs = np.log(values[least])
    return table(
        source=events.labels[events.source[chosen]],
        target=events.labels[events.target[chosen]],
        time=events.clock.column(events.time[chosen]),
        log_intensity=logs,
        new_pair=events.time[first_of_pair] == events.time[chosen],
    )
