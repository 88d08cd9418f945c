"""Lists of pairs, such as a survey of ties: two columns of nodes, and perhaps one of answers."""

import csv
import io
from collections.abc import Sequence

from entempo_engine.errors import InputError
from entempo_engine.reading.names import endpoint_pairs, names_node

_SEPARATORS = "\t;|,"  # and else spaces
_ANSWERS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
_UNANSWERED = {"", "na", "n/a", "#n/a", "nan"}

Pairs = list[list[str]]


def pairs_in(text: str) -> Pairs:
    """The first two columns."""
    return [row[:2] for row in _rows(text)]


def survey_in(text: str) -> tuple[Pairs, Pairs | None]:
    """The ties, and the non-ties if an answer denies any. A pair is tied if any of its rows is."""
    rows = _rows(text)
    if len(rows[0]) > 3:
        raise _refusal(
            f"The survey has {len(rows[0])} columns, so it is not clear which is the answer. Keep "
            "two columns of nodes, and at most one that says whether they are tied."
        )
    if len(rows[0]) == 2:
        return rows, None
    answered = [(row[:2], _answer(row[2])) for row in rows if row[2].lower() not in _UNANSWERED]
    if unclear := [row for row in rows if not _is_answer(row[2])]:
        raise _refusal(
            f"The survey's answer {unclear[0][2][:40]!r} is neither a number nor yes or no. Write "
            "1 for a tie and 0 for none, or keep only the two columns of the ties' nodes."
        )
    ties = [pair for pair, answer in answered if answer and answer > 0]
    tied = set(map(frozenset, ties))
    non_ties = [pair for pair, _ in answered if frozenset(pair) not in tied]
    return ties, non_ties or None


def _rows(text: str) -> list[list[str]]:
    """Of one width, without comments or a header."""
    if "\0" in text or "\ufffd" in text:
        raise _refusal("The list of pairs is not UTF-8 text. Save it as CSV in UTF-8.")
    lines = [line for line in io.StringIO(text.lstrip("\ufeff"), newline=None) if line.strip()]
    # Marked lines are comments only at the top. If others follow, they are ids such as #general.
    marked = [line.startswith(("#", "%")) for line in lines]
    comments = marked.index(False) if False in marked else 0
    if sum(marked) == comments:
        lines = lines[comments:]
    separator = next((x for x in _SEPARATORS if all(x in line for line in lines[:50])), " ")
    if separator == " ":
        lines = [line.strip() for line in lines]
    try:
        table = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise _refusal(f"The list of pairs cannot be read: {error}.") from None
    rows = [cells for row in table if any(cells := [cell.strip() for cell in row])]
    if len(rows) > 1 and len(rows[0]) > 2 and not rows[0][0]:  # pandas and R number their rows
        rows = [row[1:] for row in rows]
    for row in rows:
        if len(row) != len(rows[0]) or len(row) < 2 or not all(row[:2]):
            raise _refusal(
                f"Every row needs two nodes, and as many cells as the first. {row!r:.80} has not."
            )
    rows = rows[1:] if rows and _is_header(rows[0], rows[1:50]) else rows
    if not rows:
        raise _refusal("The list of pairs is empty.")
    return rows


def _is_header(first: Sequence[str], below: list[list[str]]) -> bool:
    """Only on good evidence: a header that passes for a pair names no node, and does no harm."""
    if len(first) == 3 and not _is_answer(first[2]) and all(_is_answer(row[2]) for row in below):
        return bool(below)
    ids = {cell for row in below for cell in row[:2]}
    if ids & set(first[:2]):
        return False
    if ids and all(map(str.isdecimal, ids)):
        return not any(map(str.isdecimal, first[:2]))
    named = endpoint_pairs(list(first[:2])) or all(map(names_node, first[:2]))
    return (
        bool(named) and any(len(cell) > 1 for cell in first[:2]) and not _share_a_stem(first, ids)
    )


def _share_a_stem(first: Sequence[str], ids: set[str]) -> bool:
    """As user1 and user2 do with user3."""
    return any(node.rstrip("0123456789") == first[0].rstrip("0123456789") for node in ids)


def _is_answer(cell: str) -> bool:
    return cell.lower() in _UNANSWERED or _answer(cell) is not None


def _answer(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return _ANSWERS.get(cell.lower())


def _refusal(message: str) -> InputError:
    return InputError("bad_pairs", message)
