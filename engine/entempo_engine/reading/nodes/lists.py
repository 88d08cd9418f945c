"""Splits cells that list several nodes, and tells them from names such as "Doe, Jane"."""

import re
from collections.abc import Callable

from entempo_engine.errors import InputError
from entempo_engine.events.spelling import mailbox
from entempo_engine.reading.options import Decisions, choice, undecided
from entempo_engine.reading.rows import LIST_MARK, shown

_NAMED = {"comma": ",", "semicolon": ";", "pipe": "|", "newline": "\n", "space": " ", "tab": "\t"}
_USUAL = (";", "|", "\n", ",")
_ALSO_IN_NAMES = (" and ", "&", "/", "+", " ")
_ANY_SEPARATOR = re.compile(rf"[;|\n,&/+ (\[{{{LIST_MARK}]")
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")
_ITEM = r"""'[^']*'|"[^"]*"|-?\d+"""
_WRAPPED = r"(?:c|list|frozenset|array)?[(\[{]{1,2}(.*?)[)\]}]{1,2}"
_LIST = re.compile(rf"(?:(?:{_ITEM})(?:,\s*|\s*$))*")

Lists = dict[str, list[str]]


def node_lists(
    sources: set[str],
    targets: set[str],
    seen: set[str],
    spell: Callable[[str], str],
    choices: Decisions,
) -> tuple[Lists, list[str]]:
    """The nodes of each cell that is not one node, and the separators in use.

    `seen` are further cells of these columns, in rows that give no event.
    """
    cells, stated = sources | targets, choices.recipient_separator
    lists = {cell: [cell] for cell in cells if stated or _ANY_SEPARATOR.search(cell)}
    lists = _split(lists, LIST_MARK, set(), spell)
    if stated == "none":
        return _changed(lists), []
    lists = {
        cell: [spell(item) for part in parts for item in _items(part, stated)]
        for cell, parts in lists.items()
    }
    settled = [_NAMED.get(stated, stated)] if stated else choices.separators
    used, plain, earlier = [], {*choices.nodes, *seen, *(cells - lists.keys())}, set(choices.nodes)
    for mark in settled if stated else (*_USUAL, *_ALSO_IN_NAMES):
        parts = {part for parts in lists.values() for part in parts}
        split = {part: _pieces(part, mark, spell) for part in parts - earlier if mark in part}
        split = {part: pieces for part, pieces in split.items() if pieces != [part]}
        if not split:
            continue
        nodes = plain | parts
        if mark in _USUAL and not any(map(_THOUSANDS.fullmatch, split)):
            nodes |= {
                x for pieces in split.values() if all(map(str.isdigit, pieces)) for x in pieces
            }
        senders = split.keys() & {part for cell in sources for part in lists.get(cell, ())}
        several = _are_lists({cell: split[cell] for cell in senders}, mark, nodes, mark in settled)
        names = set() if several else senders
        if several or mark in settled or _separates(split, mark, nodes, names):
            lists = _split(lists, mark, names | earlier, spell)
            used.append(mark)
    return _changed(lists), used


def _items(cell: str, stated: str | None) -> list[str]:
    """Of a list as Python, JSON or R prints it. With a separator stated, items need no quotes."""
    if not (found := re.fullmatch(_WRAPPED, cell, re.DOTALL)):
        return [] if cell == "character(0)" else [cell]
    inside = found[1].strip()
    if not _LIST.fullmatch(inside) or (cell[0] == "(" and not inside.startswith(("'", '"'))):
        return [inside if stated else cell]
    return [item[1:-1] if item[0] in "'\"" else item for item in re.findall(_ITEM, inside)]


def _pieces(cell: str, mark: str, spell: Callable[[str], str]) -> list[str]:
    """Split, except inside quotes and in a name such as Roe, Lee <lee@example.org>."""
    if mark == "+" and cell.rfind("+") == 0:
        return [cell]
    pieces = [""]
    stretches = cell.split('"')
    for k, stretch in enumerate(stretches):
        quoted = k % 2 and len(stretches) % 2
        first, *others = [stretch] if quoted else stretch.split(mark)
        pieces[-1] += '"' * (k > 0) + first
        pieces += others
    for k in range(len(pieces) - 2, -1, -1) if mark in ", " and ">" in cell else ():
        if "@" not in pieces[k] and pieces[k + 1].rstrip().endswith(">"):
            pieces[k : k + 2] = [pieces[k] + mark + pieces[k + 1]]
    return [spell(piece.strip()) for piece in pieces if piece.strip()]


def _split(lists: Lists, mark: str, whole: set[str], spell: Callable[[str], str]) -> Lists:
    return {
        cell: [
            piece
            for part in parts
            for piece in (
                [part] if part in whole or mark not in part else _pieces(part, mark, spell)
            )
        ]
        for cell, parts in lists.items()
    }


def _changed(lists: Lists) -> Lists:
    return {cell: parts for cell, parts in lists.items() if parts != [cell]}


def _known(pieces: list[str], nodes: set[str]) -> int:
    return sum(piece in nodes or bool(mailbox(piece)) for piece in pieces)


def _are_lists(senders: Lists, mark: str, nodes: set[str], settled: bool) -> bool:
    """Whether the sources that hold the mark name several. Most have one, so this takes more."""
    senders = {cell: pieces for cell, pieces in senders.items() if len(pieces) > 1}
    every = [piece for pieces in senders.values() for piece in pieces]
    share = _known(every, nodes) / max(len(every), 1)
    if mark in _USUAL:
        complete = any(_known(pieces, nodes) == len(pieces) for pieces in senders.values())
        sure, possible = share > 0.5, share >= 0.25 or complete
    else:
        sure, possible = False, share == 1 or (settled and share >= 0.25)
    if possible and not (sure or settled):
        raise _list_or_name("source", min(senders), mark)
    return possible


def _separates(split: Lists, mark: str, nodes: set[str], names: set[str]) -> bool:
    """Whether the mark stands between recipients. Raises if that is neither sure nor unlikely."""
    most_in_a_name = max((len(split[cell]) for cell in names), default=0)
    split = {cell: pieces for cell, pieces in split.items() if cell not in names}
    if mark in _ALSO_IN_NAMES:
        addresses = {cell for cell, pieces in split.items() if pieces and all(map(mailbox, pieces))}
        if split and len(addresses) == len(split):
            return True
        doubtful = addresses | {
            cell
            for cell, pieces in split.items()
            if len(pieces) > 1 > most_in_a_name
            and (nodes.issuperset(pieces) or "".join(pieces).isdigit())
        }
    else:
        every = [piece for pieces in split.values() for piece in pieces]
        if 2 * _known(every, nodes) > len(every) or (split and max(map(len, split.values())) < 2):
            return True
        doubtful = {cell for cell, pieces in split.items() if len(pieces) > most_in_a_name}
    if doubtful:
        raise _list_or_name("target", min(doubtful), mark)
    return False


def _list_or_name(role: str, cell: str, mark: str) -> InputError:
    name = next((name for name, named in _NAMED.items() if named == mark), mark)
    ways = [
        choice("one event for each", recipient_separator=name),
        choice("one node", recipient_separator="none"),
    ]
    question = f"The {role} {shown(cell)!r} may be one name or several nodes."
    return undecided("ambiguous_recipients", question, ways, value=shown(cell))
