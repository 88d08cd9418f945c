"""Lists, newest first. A cursor names the last row seen, so later rows do not shift the pages."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, reduce
from itertools import accumulate
from operator import add
from typing import Any

import sqlalchemy as sa
from pydantic import Field

from entempo_service.accounts import MAX_NAME_LENGTH
from entempo_service.accounts.access import Row, Shareable
from entempo_service.api.context import caller, service
from entempo_service.api.inputs import Lookup, Query, Visibility, optional
from entempo_service.api.routing import Shape
from entempo_service.database.schema import users

MAX_LIST_ROWS = 1000
_SMALL_PAGE_BYTES, _PAGE_BYTES = 2**20, 2**23
_CASED_CHARACTERS = range(0x20000)  # no later plane of Unicode has any


class Page(Shape):
    next: str | None = Field(description="The `cursor` of the next page, or null on the last.")


class Paging(Query):
    limit: int = Field(100, ge=1, le=MAX_LIST_ROWS)
    cursor: str = optional(
        "`next` of the page before.", pattern=r"^[0-9]{1,12}\.[0-9]{1,20}-[0-9a-f]{24}$"
    )

    def page(
        self, connection: sa.Connection, rows: sa.Select[Any]
    ) -> tuple[Sequence[Row], str | None]:
        created_at, row_id = rows.selected_columns.created_at, rows.selected_columns.id
        if self.cursor:
            seconds, last_id = self.cursor.split("-")
            rows = rows.where(sa.tuple_(created_at, row_id) < (float(seconds), last_id))
        newest = rows.order_by(created_at.desc(), row_id.desc())
        count = _fitting(connection, newest.limit(self.limit)) or self.limit
        found = connection.execute(newest.limit(count + 1)).all()
        if len(found) <= count:
            return found, None
        last = found[count - 1]
        return found[:count], f"{last.created_at!r}-{last.id}"


def _fitting(connection: sa.Connection, rows: sa.Select[Any]) -> int | None:
    """How many rows fill a page, if they do. A job's parameters alone can have megabytes."""
    documents = [c for c in rows.subquery().c if isinstance(c.type, sa.JSON)]
    if not documents:
        return None
    lengths = (sa.func.coalesce(sa.func.length(sa.cast(c, sa.Text)), 0) for c in documents)
    page = documents[0].table.c
    sizes = sa.select(reduce(add, lengths)).order_by(page.created_at.desc(), page.id.desc())
    totals = list(accumulate(connection.scalars(sizes)))
    if totals and totals[-1] > _SMALL_PAGE_BYTES:
        service.seats.require_document_seat()
    return next((count for count, total in enumerate(totals, 1) if total > _PAGE_BYTES), None)


class OwnedFilters(Paging):
    name: Lookup = optional("Part of the name, in any case.")
    owner: Lookup = optional("The owner's name.")
    mine: bool = optional("Only yours, or only other people's.")
    visibility: Visibility = optional()

    def matching(self, resource: Shareable, **equal: object) -> sa.Select[Any]:
        """The caller's view of a resource, with these filters and any more columns to match."""
        row, rows = resource.table.c, resource.visible_to(caller.id)
        for column, value in {"visibility": self.visibility, **equal}.items():
            if value is not None:
                rows = rows.where(row[column] == value)
        if self.name:
            rows = rows.where(_contains(row.name, unicodedata.normalize("NFC", self.name)))
        if self.owner is not None:
            rows = rows.where(users.c.name == self.owner)
        if self.mine is not None:
            rows = rows.where(row.owner_id == caller.id if self.mine else row.owner_id != caller.id)
        return rows


def _contains(column: sa.ColumnElement[str], part: str) -> sa.ColumnElement[bool]:
    """In any case, spelt out since SQLite and PostgreSQL's C locale know only those of ASCII."""
    if len(part) > MAX_NAME_LENGTH:
        return sa.false()
    choices = ({letter, *_cases().get(letter.casefold(), ())} for letter in part)
    return column.regexp_match("".join(f"(?:{'|'.join(map(re.escape, c))})" for c in choices))


@cache
def _cases() -> dict[str, set[str]]:
    """The ways to write each letter, by its folded form."""
    cases: dict[str, set[str]] = {}
    for letter in map(chr, _CASED_CHARACTERS):
        if (folded := letter.casefold()) != letter:
            cases.setdefault(folded, {folded, folded.upper()}).add(letter)
    return cases
