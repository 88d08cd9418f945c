"""Node attributes in a file of events: one column for the source's, and one for the target's."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.reading import names
from entempo_engine.reading.columns.evidence import Columns, FileColumn, Pair
from entempo_engine.reading.options import ReadOptions
from entempo_engine.reading.rows import shown

_MOST = 20


def find_traits(
    columns: Columns, ends: Pair, unused: list[FileColumn], options: ReadOptions
) -> dict[str, tuple[int, int]]:
    """Each attribute's two columns, by its name."""
    stated = options.node_attributes
    if stated is None:
        return dict(_unaided(ends, unused))
    texts = [text for text in stated if text != "none"]
    parts = [text.split(":") for text in texts if text]
    if len(parts) > _MOST or any(
        len(part) != 3 or not 0 < len(part[0].strip()) <= 80 for part in parts
    ):
        message = (
            f"Write each of up to {_MOST} node_attributes as NAME:COLUMN:COLUMN, as in role:4:5."
        )
        raise InputError("bad_option", message)
    index = columns.table.index
    return {
        shown(n.strip()): (index("node_attributes", a), index("node_attributes", b))
        for n, a, b in parts
    }


def _unaided(ends: Pair, unused: list[FileColumn]) -> Iterator[tuple[str, tuple[int, int]]]:
    """Two columns in which every node keeps one value, and that are named or filled alike."""
    free = [c for c in unused if c.may_hold_ids and c.longest <= 100][:_MOST]
    of_source, of_target = (
        [c for c in free if end.determines(c)] for end in (ends.source, ends.target)
    )
    nodes, taken, used = ends.distinct, set[str](), set[FileColumn]()
    for a, b in combinations(free, 2):
        for pair in (Pair(a, b), Pair(b, a)):
            if pair.source not in of_source or pair.target not in of_target or used & {a, b}:
                continue
            name = names.trait_name(a.name, b.name)
            alike = (
                pair.shared > 0.5
                and 2 * len(a) >= 3 * nodes
                and not pair.source.cells.equals(pair.target.cells)
            )
            if (
                1 < pair.distinct < nodes + names.denies_node(name)
                and (name or alike)
                and _agree(ends, pair)
            ):
                stem = name or "group"
                name = next(
                    x for k in range(1, 99) if (x := f"{stem}_{k}".removesuffix("_1")) not in taken
                )
                taken.add(name)
                used |= {a, b}
                yield name, pair.indices


def _agree(ends: Pair, traits: Pair) -> bool:
    """Whether a node has the same value as a source and as a target."""

    def values(node: FileColumn, trait: FileColumn) -> dict[str, str]:
        rows = np.unique(node.codes, return_index=True)[1]
        return dict(
            zip(
                node.values.to_pylist(),
                trait.values.take(trait.codes[rows]).to_pylist(),
                strict=True,
            )
        )

    first, second = values(ends.source, traits.source), values(ends.target, traits.target)
    return ends.named_apart or all(
        second.get(node, value) == value for node, value in first.items() if node
    )
