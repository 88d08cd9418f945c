"""From the endpoints' cells to nodes, with one event for each sender, recipient and count."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from entempo_engine.events.attributes import MAX_LABEL_LENGTH
from entempo_engine.numerics.arrays import Counts, Ids, Labels
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.sorting import mark_used
from entempo_engine.reading.columns.roles import Roles
from entempo_engine.reading.names import names_phones
from entempo_engine.reading.nodes import ids
from entempo_engine.reading.nodes.lists import node_lists
from entempo_engine.reading.options import Decisions, too_large
from entempo_engine.reading.rows import shown
from entempo_engine.reading.scan import Scan

_COUNTED = ("rows_without_endpoint", "rows_with_several_senders", "rows_with_several_recipients")


@dataclass(frozen=True)
class Endpoints:
    """Event k comes from row rows[k], or from row k if `rows` is None.

    `facts` are for the report, and `nobody` are the placeholders that were met and left out.
    """

    labels: Labels
    source: Ids
    target: Ids
    rows: Counts | None
    facts: dict[str, Any]
    nobody: list[str]

    def of_events(self, of_rows: Any) -> Any:
        return of_rows if self.rows is None else of_rows[self.rows]


def find_endpoints(scan: Scan, roles: Roles, choices: Decisions) -> Endpoints:
    table = scan.table
    cells = [ids.node_label(cell) for cell in scan.cells.to_pylist()]
    if choices.missing_ids is not None:
        missing = set(map(ids.node_label, choices.missing_ids.split(",")))
    else:
        missing = set() if table.source.marks_missing else ids.placeholders(cells)
    nobody = sorted(missing.intersection(cells) - {""})
    cells = ["" if cell in missing else cell for cell in cells] if nobody else cells
    senders, receivers = (_cells_in(codes, cells) for codes in (scan.source, scan.target))
    single = bool(table.source.single_floats & {roles.source, *roles.target})
    senders, receivers = (
        _restored(senders, receivers, single),
        _restored(receivers, senders, single),
    )
    hinted = names_phones(table.name(roles.source), table.name(roles.target[0]))
    id_format = choices.id_format or ids.likely_format(cells, hinted)
    spell = ids.SPELLINGS[id_format]
    senders, receivers = ({k: spell(c) for k, c in side.items()} for side in (senders, receivers))
    sampled = (
        table.sample.column(k).unique() for k in (roles.source, *roles.target) if choices.where
    )
    seen = {spell(cell) for column in sampled for cell in column.to_pylist()}
    lists, separators = node_lists({*senders.values()}, {*receivers.values()}, seen, spell, choices)
    for cell, parts in lists.items():
        lists[cell] = [x for x in map(ids.node_label, parts) if x and x not in missing]
    lists[""] = []
    numbers: dict[str, int] = {}
    sides = [_Listed.of(side, lists, len(cells), numbers) for side in (senders, receivers)]
    if len(longest := max(numbers, key=len, default="")) > MAX_LABEL_LENGTH:
        raise too_large(f"The id {shown(longest)!r}", MAX_LABEL_LENGTH, "characters")
    source, target, rows, counts = _expanded(scan, *sides)
    facts = {
        "id_format": id_format,
        "missing_ids": sorted(missing - {""}),
        "recipient_separators": separators,
        **counts,
    }
    return Endpoints(np.array(list(numbers), object), source, target, rows, facts, nobody)


def _cells_in(codes: Ids, cells: list[str]) -> dict[int, str]:
    used = mark_used(codes, np.zeros(len(cells), bool))
    return {code: cells[code] for code in np.flatnonzero(used).tolist()}


def _restored(cells: dict[int, str], others: dict[int, str], single: bool) -> dict[int, str]:
    ids.refuse_rounded(cells.values(), single)
    whole = ids.whole_ids(cells.values(), others.values())
    return {code: whole.get(cell, cell) for code, cell in cells.items()} if whole else cells


@dataclass(frozen=True)
class _Listed:
    """Cell c lists sizes[c] of the `nodes`, from firsts[c] on. If `plain`, each lists one."""

    sizes: Ids
    firsts: Counts
    nodes: Ids
    plain: bool

    @classmethod
    def of(
        cls, cells: dict[int, str], lists: dict[str, list[str]], count: int, numbers: dict[str, int]
    ) -> "_Listed":
        listed = [lists.get(cell, (cell,)) for cell in cells.values()]
        sizes = np.zeros(count, np.int32)
        sizes[list(cells)] = list(map(len, listed))
        nodes = [numbers.setdefault(node, len(numbers)) for nodes in listed for node in nodes]
        plain = bool((sizes[list(cells)] == 1).all())
        return cls(sizes, np.cumsum(sizes) - sizes, np.array([*nodes, 0], np.int32), plain)


def _expanded(
    scan: Scan, senders: _Listed, receivers: _Listed
) -> tuple[Ids, Ids, Counts | None, dict[str, int]]:
    repeats = scan.values.get("count")
    if senders.plain and receivers.plain and (repeats is None or (repeats == 1).all()):
        source = _taken(senders.nodes[senders.firsts], scan.source)
        target = _taken(receivers.nodes[receivers.firsts], scan.target)
        return source, target, None, dict.fromkeys(_COUNTED, 0)
    n_senders, n_receivers = senders.sizes[scan.source], receivers.sizes[scan.target]
    full, wanted = (n_senders > 0) & (n_receivers > 0), repeats is None or repeats > 0
    kinds = ~full & wanted, full & (n_senders > 1), full & (n_receivers > 1)
    counts = {name: int(rows.sum()) for name, rows in zip(_COUNTED, kinds, strict=True)}
    pairs = n_senders.astype(np.int64) * n_receivers
    per_row = pairs * (1.0 if repeats is None else repeats.astype(float))
    if per_row.sum() > (most := scan.table.limits.max_events):
        raise too_large("The file, with one event for each recipient and count,", most, "events")
    per_row = per_row.astype(np.int64)
    rows = np.repeat(np.arange(len(per_row)), per_row)
    within = (np.arange(len(rows)) - (np.cumsum(per_row) - per_row)[rows]) % pairs[rows]
    sender, receiver = np.divmod(within, n_receivers[rows])
    source = senders.nodes[senders.firsts[scan.source[rows]] + sender]
    return source, receivers.nodes[receivers.firsts[scan.target[rows]] + receiver], rows, counts


@kernel
def _taken(values: Ids, positions: Ids) -> Ids:
    """`values[positions]`, for which NumPy would first copy the positions into 64 bits."""
    taken = np.empty(len(positions), np.int32)
    for k in range(len(positions)):
        taken[k] = values[positions[k]]
    return taken
