"""w_ij = N_ij, the pair's training count."""

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers.layer import MarkLayer, parameter_counts
from entempo_engine.mark_layers.marks import MarkFit, Marks
from entempo_engine.mark_layers.weights import Listed
from entempo_engine.progress import SILENT, Progress


def fit(events: Events, blocks: Blocks, progress: Progress = SILENT) -> MarkFit:
    marks = Marks.of_listed(Listed.counts(events.pairs), events.possible)
    return MarkFit(LAYER.name, marks, *parameter_counts(events, len(events.pairs) - 1))


LAYER = MarkLayer("edge_poisson", "Each pair keeps its own share of the training events.", fit)
