"""w_ij = x_i y_j z_g(i)g(j) on the pairs with a training event, and 0 elsewhere."""

from dataclasses import replace

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.mark_layers import block
from entempo_engine.mark_layers.constraints import Constraints, ObservedPairs
from entempo_engine.mark_layers.layer import MarkLayer
from entempo_engine.mark_layers.marks import MarkFit
from entempo_engine.mark_layers.scaling import fit_by_scaling
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reporting.report import Notice

MASK_NOT_COUNTED = Notice(
    "mask_not_counted",
    "block_mask allows only the pairs seen in training, and its parameter count leaves that "
    "choice out, so AIC and BIC flatter it. Compare it by test log-likelihood.",
    "mark_layers",
    minor=True,
)


def fit(events: Events, blocks: Blocks, progress: Progress = SILENT) -> MarkFit:
    support = ObservedPairs(Constraints.of_blocks(events, blocks), events.pairs)
    fitted = fit_by_scaling(
        LAYER.name, support, block.n_params(events, support.constraints), progress
    )
    return replace(fitted, notices=(MASK_NOT_COUNTED, *fitted.notices))


LAYER = MarkLayer("block_mask", "As block, but only among the pairs seen in training.", fit)
