"""From the endpoints' cells to nodes."""

import re
from dataclasses import dataclass

import numpy as np

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label
from entempo_engine.numerics.arrays import Counts, Ids, Labels
from entempo_engine.numerics.jit import kernel
from entempo_engine.numerics.sorting import mark_used
from entempo_engine.reading.nodes.float_ids import refuse_rounded, whole_ids
from entempo_engine.reading.nodes.lists import recipient_lists
from entempo_engine.reading.options import ReadOptions, too_large
from entempo_engine.reading.rows import LIST_MARK, shown
from entempo_engine.reading.scan import Scan

_NOBODY = -1
_INVISIBLE = "\ufeff\N{ZERO WIDTH SPACE}\0"
_ESCAPED_FORMULA = re.compile(r"'+[=+\-@]")


@dataclass(frozen=True)
class Endpoints:
    """Event k comes from row rows[k], or from row k if `rows` is None."""

    labels: Labels
    source: Ids
    target: Ids
    rows: Counts | None
    rows_without_endpoint: int
    rows_with_lists: int
    separators: list[str]
    kept_apart: bool


def node_label(cell: str) -> str:
    """Also undoes the apostrophe that keeps a spreadsheet from running a label as a formula."""
    label = clean_label(cell.strip().strip(_INVISIBLE))
    if "\0" in label:
        raise InputError("bad_row", f"The node id {shown(label)!r} holds a NUL character.")
    return label[1:] if _ESCAPED_FORMULA.match(label) else label


def find_endpoints(
    scan: Scan, options: ReadOptions, kinds: tuple[str, str] | None, max_events: int
) -> Endpoints:
    """`kinds` name the sources and the targets, if those are numbered apart."""
    cells = [node_label(cell) for cell in scan.cells.to_pylist()]
    missing = {"", *map(node_label, (options.missing_ids or "").split(","))}
    cells = ["" if cell in missing else cell for cell in cells]
    senders, receivers = (_cells_in(codes, cells) for codes in (scan.source, scan.target))
    senders, receivers = _restored(senders, receivers), _restored(receivers, senders)
    if several := next((cell for cell in senders.values() if LIST_MARK in cell), None):
        message = f"The source {shown(several)!r} is a list, but an event has one sender."
        raise InputError("several_sources", message)
    sources = set(senders.values())
    lists, separators = recipient_lists(
        sources, set(receivers.values()), options.recipient_separator
    )
    recipients = {
        code: [node for node in map(node_label, lists[cell]) if node not in missing]
        if cell in lists
        else [cell] * (cell not in missing)
        for code, cell in receivers.items()
    }
    senders = {code: cell for code, cell in senders.items() if cell not in missing}
    listed = [node for nodes in recipients.values() for node in nodes]
    apart = kinds is not None and not set(senders.values()).isdisjoint(listed)
    prefixes = [f"{kind}:" for kind in kinds] if kinds and apart else ["", ""]
    numbers: dict[str, int] = {}
    sender = np.full(len(cells), _NOBODY, np.int32)
    sender[list(senders)] = _numbered(list(senders.values()), prefixes[0], numbers)
    sizes = np.zeros(len(cells), np.int32)
    sizes[list(recipients)] = [len(nodes) for nodes in recipients.values()]
    nodes = _numbered(listed, prefixes[1], numbers)
    source, target, rows, per_row = _expanded(scan, sender, sizes, nodes, max_events)
    without, with_lists = int((per_row == 0).sum()), int((per_row > 1).sum())
    labels = np.array(list(numbers), object)
    return Endpoints(labels, source, target, rows, without, with_lists, separators, apart)


def _cells_in(codes: Ids, cells: list[str]) -> dict[int, str]:
    used = mark_used(codes, np.zeros(len(cells), bool))
    return {code: cells[code] for code in np.flatnonzero(used).tolist()}


def _restored(cells: dict[int, str], others: dict[int, str]) -> dict[int, str]:
    refuse_rounded(cells.values())
    whole = whole_ids(cells.values(), others.values())
    return {code: whole.get(cell, cell) for code, cell in cells.items()} if whole else cells


def _numbered(nodes: list[str], prefix: str, numbers: dict[str, int]) -> Ids:
    return np.array([numbers.setdefault(prefix + node, len(numbers)) for node in nodes], np.int32)


def _expanded(
    scan: Scan, sender: Ids, sizes: Ids, nodes: Ids, max_events: int
) -> tuple[Ids, Ids, Counts | None, Ids]:
    """One event for each row and recipient. Cell c lists sizes[c] of the `nodes`, in order."""
    source, firsts = _taken(sender, scan.source), np.cumsum(sizes) - sizes
    per_row = _taken(sizes, scan.target) * (source != _NOBODY)
    if (per_row == 1).all():
        only = np.append(nodes, np.int32(_NOBODY))[firsts]
        return source, _taken(only, scan.target), None, per_row
    if per_row.sum() > max_events:
        raise too_large("The file, with one event for each recipient,", max_events, "events")
    rows = np.repeat(np.arange(len(per_row)), per_row)
    within = np.arange(len(rows)) - (np.cumsum(per_row) - per_row)[rows]
    return source[rows], nodes[firsts[scan.target[rows]] + within], rows, per_row


@kernel
def _taken(values: Ids, positions: Ids) -> Ids:
    """`values[positions]`, for which NumPy would first copy the positions into 64 bits."""
    taken = np.empty(len(positions), np.int32)
    for k in range(len(positions)):
        taken[k] = values[positions[k]]
    return taken
