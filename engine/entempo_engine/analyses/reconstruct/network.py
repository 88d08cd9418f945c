"""The network of probable ties, for networkx and Gephi."""

import io
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit

from entempo_engine.errors import InputError
from entempo_engine.models.ties.fitting import LatentFit
from entempo_engine.models.ties.odds import Odds
from entempo_engine.numerics.arrays import Counts, Floats, Ids, Labels
from entempo_engine.numerics.grouping import group_by
from entempo_engine.reporting.report import Notice

if TYPE_CHECKING:
    import networkx

MAX_EDGES = 50_000  # in GraphML, which networkx writes slowly and Gephi draws slowly
_MAX_LONE_NODES = 20_000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class Edges:
    """The most probable ties above a threshold, silent pairs included, out of `n_above` in all."""

    source: Ids
    target: Ids
    events: Counts
    log_odds: Floats
    threshold: float
    n_above: int

    @classmethod
    def above(cls, odds: Odds, threshold: float, limit: int) -> "Edges":
        check_threshold(threshold)
        histories, silent = odds.fit.histories, odds.fit.prior.silent
        least = logit(threshold) if odds.informed else np.inf
        met, classes = (np.flatnonzero(x > least).astype(np.int32) for x in (odds.met, odds.unmet))
        n_above = len(met) + round(silent.size[classes].sum())
        met = met[descending(odds.met[met])[:limit]]
        unmet, classes = silent.listed(classes[descending(odds.unmet[classes])], limit)
        log_odds = np.append(odds.met[met], odds.unmet[classes])
        kept = descending(log_odds)[:limit]
        pairs = (histories.met[met] + unmet)[kept]
        events = histories.count_of(pairs.lower, pairs.higher)
        return cls(pairs.lower, pairs.higher, events, log_odds[kept], threshold, n_above)

    @property
    def notices(self) -> tuple[Notice, ...]:
        if len(self.source) >= self.n_above:
            return ()
        message = (
            f"The GraphML file holds {len(self.source):,} of the {self.n_above:,} pairs above the "
            "threshold, the most probable first. The table ties has all of those that met."
        )
        return (Notice("network_truncated", message),)


def check_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        message = f"The threshold is a probability between 0 and 1, not {threshold}."
        raise InputError("bad_threshold", message)


def descending(values: Floats) -> Ids:
    """A stable order, largest first. Only distinct values are sorted, and they are often few."""
    coded = pa.array(values).dictionary_encode()
    rank = np.empty(len(coded.dictionary), np.int32)
    rank[np.argsort(-coded.dictionary.to_numpy())] = np.arange(len(rank))
    return group_by(rank[coded.indices.to_numpy()], len(rank))[0]


def to_networkx(fit: LatentFit, edges: Edges, *, for_xml: bool = False) -> "networkx.Graph":
    import networkx

    labels, blocks = fit.histories.events.labels, fit.prior.cells.names
    nodes = np.arange(len(labels))
    if for_xml and len(nodes) > _MAX_LONE_NODES:
        nodes = np.union1d(edges.source, edges.target)
    if for_xml:
        labels, blocks = _xml_safe(labels, nodes), _xml_safe(blocks, np.arange(len(blocks)))
    graph = networkx.Graph()
    for label, block in zip(labels[nodes], blocks[fit.prior.cells.block[nodes]], strict=True):
        graph.add_node(label, label=label, block=block)
    numbers = edges.events.tolist(), expit(edges.log_odds).tolist(), edges.log_odds.tolist()
    for a, b, events, probability, log_odds in zip(
        labels[edges.source], labels[edges.target], *numbers, strict=True
    ):
        graph.add_edge(
            a, b, weight=probability, events=events, probability=probability, log_odds=log_odds
        )
    return graph


def to_graphml(fit: LatentFit, edges: Edges) -> bytes:
    import networkx

    written = io.BytesIO()
    graph = to_networkx(fit, edges, for_xml=True)
    networkx.write_graphml_xml(graph, written, prettyprint=False, named_key_ids=True)
    return written.getvalue()


def _xml_safe(labels: Labels, used: Counts) -> Labels:
    r"""Characters that XML cannot hold are spelled out, as in \x07. Labels stay distinct."""
    unsafe = [position for position in used if _NOT_XML.search(labels[position])]
    if not unsafe:
        return labels
    labels, taken = labels.copy(), set(labels[used])
    for position in unsafe:
        label = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], labels[position])
        while label in taken:
            label += "'"
        taken.add(label)
        labels[position] = label
    return labels
