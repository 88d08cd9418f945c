"""w_ij = 1."""

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers.layer import MarkLayer
from entempo_engine.mark_layers.marks import MarkFit, Marks
from entempo_engine.progress import SILENT, Progress


def fit(events: Events, blocks: Blocks, progress: Progress = SILENT) -> MarkFit:
    return MarkFit(LAYER.name, Marks(events.possible), 0, 0)


LAYER = MarkLayer("uniform", "Every possible pair is equally likely.", fit)
