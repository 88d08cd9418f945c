"""Excitations: ways in which an event makes later events on particular pairs more likely."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from entempo_engine.models import Model, ModelSpec
from entempo_engine.models.excitations.motif_excitation.findings import motif_excitation_tables
from entempo_engine.models.excitations.motif_excitation.fit import fit_motif_excitation
from entempo_engine.models.excitations.reply import fit_replies
from entempo_engine.models.layers import LayerFits
from entempo_engine.progress import Progress


@dataclass(frozen=True)
class Excitation:
    """With `one_row` it is fitted on one pair of layers. `undirected`: it needs no direction."""

    name: str
    description: str
    fit: Callable[[LayerFits, Sequence[ModelSpec], Progress], Iterator[Model]]
    undirected: bool = True
    one_row: bool = False
    preferred_time: str = "hawkes"
    tables: Callable[[Model], dict[str, pa.Table]] = lambda model: {}


def _factorised(
    layers: LayerFits, specs: Sequence[ModelSpec], progress: Progress
) -> Iterator[Model]:
    for spec in specs:
        progress.check()
        yield layers.model(spec.time, spec.marks)


_EXCITATIONS = [
    Excitation("none", "When and who are independent: the maximum-entropy model.", _factorised),
    Excitation("reply", "An event i -> j makes j -> i likelier for a while.", fit_replies, False),
    Excitation(
        "motifs",
        "Every event sets off follow-ups of each motif, at delays from quick to slow.",
        fit_motif_excitation,
        one_row=True,
        tables=motif_excitation_tables,
    ),
]

EXCITATIONS = {excitation.name: excitation for excitation in _EXCITATIONS}
