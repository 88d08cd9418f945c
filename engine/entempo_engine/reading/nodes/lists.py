"""Splits cells that list several recipients, and tells them from names such as "Doe, Jane"."""

import re
from collections.abc import Iterable

from entempo_engine.errors import InputError
from entempo_engine.reading.options import choice, undecided
from entempo_engine.reading.rows import LIST_MARK, shown

_NAMED = {"comma": ",", "semicolon": ";", "pipe": "|", "newline": "\n", "space": " ", "tab": "\t"}
_USUAL = (";", "|", "\n", ",")
_ALSO_IN_NAMES = (" and ", "&", "/", "+", " ")
_ANY_SEPARATOR = re.compile(rf"[;|\n,&/+ \[{{{LIST_MARK}]")
_ADDRESS = re.compile(r"[^\s@,;]+@[^\s@,;]+|[^<]*<[^\s@<]+@[^\s@<]+>")
_ITEM = r"""'[^']*'|"[^"]*"|-?\d+"""
_LIST = re.compile(rf"(?:frozenset\()?[\[{{]\s*(?:(?:{_ITEM})(?:,\s*|\s*(?=[\]}}])))*[\]}}]\)?")

Lists = dict[str, list[str]]


def recipient_lists(
    sources: set[str], targets: set[str], separator: str | None
) -> tuple[Lists, list[str]]:
    """The recipients of each target cell that is not one node, and the separators in use."""
    lists = {cell: [cell] for cell in targets if separator or _ANY_SEPARATOR.search(cell)}
    lists = _split(lists, LIST_MARK, set())
    if separator == "none":
        return _changed(lists), []
    # A list as Python or JSON prints it.
    lists = {
        cell: [item for part in parts for item in _items(part, sources)]
        for cell, parts in lists.items()
    }
    if separator:
        mark = _NAMED.get(separator, separator)
        return _changed(_split(lists, mark, set())), [mark]
    used, unusual_sources = [], list(filter(_ANY_SEPARATOR.search, sources))
    for mark in (*_USUAL, *_ALSO_IN_NAMES):
        parts = {part for parts in lists.values() for part in parts}
        marked = [cell for cell in (*parts, *unusual_sources) if mark in cell]
        if marked and _separates(mark, marked, sources | (targets - lists.keys()) | parts, sources):
            lists = _split(lists, mark, sources)
            used.append(mark)
    return _changed(lists), used


def _items(cell: str, sources: set[str]) -> list[str]:
    if cell in sources or not _LIST.fullmatch(cell):
        return [cell]
    return [item[1:-1] if item[0] in "'\"" else item for item in re.findall(_ITEM, cell)]


def _pieces(cell: str, mark: str) -> list[str]:
    """Split, except inside quotes."""
    pieces = [""]
    stretches = cell.split('"')
    for k, stretch in enumerate(stretches):
        quoted = k % 2 and len(stretches) % 2
        first, *others = [stretch] if quoted else stretch.split(mark)
        pieces[-1] += '"' * (k > 0) + first
        pieces += others
    return [piece.strip() for piece in pieces if piece.strip()]


def _split(lists: Lists, mark: str, whole: set[str]) -> Lists:
    return {
        cell: [p for part in parts for p in ([part] if part in whole else _pieces(part, mark))]
        for cell, parts in lists.items()
    }


def _changed(lists: Lists) -> Lists:
    return {cell: parts for cell, parts in lists.items() if parts != [cell]}


def _separates(mark: str, marked: list[str], nodes: set[str], sources: set[str]) -> bool:
    """Whether the mark stands between recipients. Raises if that is neither sure nor unlikely."""
    split = {cell: _pieces(cell, mark) for cell in marked}
    split = {cell: pieces for cell, pieces in split.items() if pieces != [cell]}
    addresses = [c for c, ps in split.items() if ps and all(map(_ADDRESS.fullmatch, ps))]
    known = [c for c, pieces in split.items() if len(pieces) > 1 and nodes.issuperset(pieces)]
    if mark in _USUAL:
        _refuse_several_senders(
            c for c in (*addresses, *known) if c in sources and len(split[c]) > 1
        )
    cells = split.keys() - sources
    most_in_a_name = max((len(split[cell]) for cell in split.keys() & sources), default=0)
    if mark in _ALSO_IN_NAMES:
        if cells and cells <= set(addresses):
            return True
        numbers = [c for c, ps in split.items() if len(ps) > 1 and "".join(ps).isdigit()]
        doubtful = cells & {*addresses, *(() if most_in_a_name else known + numbers)}
    else:
        pieces = [piece for cell in cells for piece in split[cell]]
        nodes_among = sum(piece in nodes or bool(_ADDRESS.fullmatch(piece)) for piece in pieces)
        if 2 * nodes_among > len(pieces) or (cells and all(len(split[c]) < 2 for c in cells)):
            return True
        doubtful = {cell for cell in cells if len(split[cell]) > most_in_a_name}
    if doubtful:
        example = shown(min(doubtful))
        name = next((name for name, named in _NAMED.items() if named == mark), mark)
        ways = [
            choice("one event for each", recipient_separator=name),
            choice("one node", recipient_separator="none"),
        ]
        question = f"The target {example!r} may be one name or several recipients."
        raise undecided("ambiguous_recipients", question, ways, value=example)
    return False


def _refuse_several_senders(cells: Iterable[str]) -> None:
    if (cell := min(cells, default=None)) is not None:
        raise InputError(
            "several_sources",
            f"The source {shown(cell)!r} lists several nodes, but an event has one sender. Write "
            "a row for each, or set recipient_separator=none if it is one name.",
            value=shown(cell),
            readings=[choice("one node", recipient_separator="none")],
        )
