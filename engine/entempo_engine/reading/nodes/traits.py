"""Each node's values in the columns that describe the source and the target of its rows."""

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.reading.nodes.endpoints import Endpoints
from entempo_engine.reading.row_filter import RowFilter
from entempo_engine.reading.rows import shown
from entempo_engine.reading.scan import Scan
from entempo_engine.reporting.report import Notice


def node_traits(
    found: Scan, ends: Endpoints, row_filter: RowFilter
) -> tuple[dict[str, dict[str, str]], list[Notice]]:
    """By name and node. A node with two values has none, unless an option named the columns."""
    traits, notices, options = {}, [], row_filter.options
    for name in row_filter.roles.traits:
        labels = list(row_filter.meanings[f"source:{name}"].labels)  # type: ignore[attr-defined]
        values = np.concatenate(
            [ends.of_events(found.values[f"{side}:{name}"]) for side in ("source", "target")]
        )
        nodes, values = np.append(ends.source, ends.target)[values > 0], values[values > 0]
        value = np.zeros(len(ends.labels), np.int32)
        value[nodes] = values
        if (clash := value[nodes] != values).any():
            node, k = nodes[clash][0], values[clash][0]
            both = f"{shown(labels[k])!r} and {shown(labels[value[node]])!r}"
            message = f"The node {shown(ends.labels[node])!r} has both {both} as its {name}."
            if options.node_attributes and not options.earlier:
                raise InputError(
                    "repeated_node", f"{message} Mend it, or set node_attributes=none."
                )
            notices.append(Notice("changing_attribute", f"{message} Such nodes are given none."))
            value[nodes[clash]] = 0
        if value.any():
            traits[name] = {
                ends.labels[node]: labels[value[node]] for node in np.flatnonzero(value)
            }
    return traits, notices
