"""Users and their tokens. A token is shown once; only its hash is stored."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from entempo_engine.errors import InputError
from entempo_engine.events import clean_label
from entempo_service import jobs
from entempo_service.database import NOW, schema
from entempo_service.database.schema import new_id, token_resets, tokens, users
from entempo_service.errors import Refusal

FIRST_ADMIN = "admin"
MAX_NAME_LENGTH = 200
_CONFIGURED_TOKEN = "ENTEMPO_ADMIN_TOKEN"
_SHELL = "someone at the server's shell"

_HOLDER = (
    sa.select(users.c.id, users.c.name, users.c.admin, users.c.disabled)
    .add_columns(tokens.c.id.label("token_id"), tokens.c.scope, tokens.c.expires_at)
    .add_columns(tokens.c.revoked_by, (tokens.c.expires_at <= NOW).label("expired"))
    .join_from(tokens, users)
    .where(tokens.c.hash == sa.bindparam("hash"))
)
NOT_REVOKED = tokens.c.revoked_by.is_(None)
_LIVE_TOKENS = sa.select(tokens.c.id).where(NOT_REVOKED)


@dataclass(frozen=True)
class Caller:
    """A user, with the id, the scope and the expiry of the token they came with."""

    id: str
    name: str
    admin: bool
    token_id: str
    scope: str
    expires_at: float | None


@dataclass(frozen=True)
class Issued:
    id: str
    token: str


def authenticate(connection: sa.Connection, token: str) -> Caller:
    row = connection.execute(_HOLDER, {"hash": _hash(token)}).first()
    if row is None:
        message = "The token is unknown or revoked. Ask an admin for a new one."
    elif row.revoked_by:
        message = (
            f"Your tokens were reset by {row.revoked_by}, who got a new one that opens your "
            "account and your data. Ask them for it, and then replace it with one of your own."
        )
    elif row.disabled:
        message = "This account is disabled. Ask an admin to enable it."
    elif row.expired:
        message = "The token has expired. Use another, or ask an admin for a new one."
    else:
        return Caller(row.id, row.name, row.admin, row.token_id, row.scope, row.expires_at)
    raise Refusal(401, "invalid_token", message)


def ensure_admin(connection: sa.Connection, token: str | None) -> str | None:
    """Make the first admin, and accept a configured token. Gives a token only if it drew one."""
    admin_id = connection.scalar(sa.select(users.c.id).filter_by(name=FIRST_ADMIN))
    if admin_id is None:
        admin_id = create_user(connection, FIRST_ADMIN, admin=True)
        if token is None:
            return issue_token(connection, admin_id).token
    if token and not connection.scalar(_LIVE_TOKENS.filter_by(hash=_hash(token))):
        configured = {"user_id": admin_id, "name": _CONFIGURED_TOKEN}
        connection.execute(tokens.delete().filter_by(**configured))
        connection.execute(tokens.insert().values(**configured, scope="write", hash=_hash(token)))
    return None


def create_user(connection: sa.Connection, name: str, admin: bool = False) -> str:
    name = clean_label(name)
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        message = f"A user's name has 1 to {MAX_NAME_LENGTH} printable characters."
        raise InputError("bad_name", message)
    if _named(connection, name):
        raise Refusal(409, "name_taken", f"There is already a user {name!r}. Choose another name.")
    user_id = new_id()
    connection.execute(users.insert().values(id=user_id, name=name, admin=admin))
    return user_id


def find_user(connection: sa.Connection, name: str) -> str:
    """The id of the user with this name, in any case, or with this id."""
    if user_id := _named(connection, name):
        return user_id
    raise InputError("unknown_user", f"There is no user {name!r}. Check the name with them.")


def update_user(connection: sa.Connection, user_id: str, **changes: Any) -> None:
    """Change `admin`, `disabled` or a quota. Disabling also cancels the user's jobs."""
    if changes:
        connection.execute(users.update().filter_by(id=user_id).values(changes))
    if changes.get("disabled"):
        jobs.cancel_all_of(connection, user_id)


def delete_user(connection: sa.Connection, user: sa.Row[Any]) -> None:
    """Delete a disabled user with their datasets and jobs. Other people's results stay."""
    if user.name == FIRST_ADMIN or not user.disabled:
        message = (
            "Deleting a user deletes their datasets and results, so disable the user first. "
            f"The user {FIRST_ADMIN!r} cannot be deleted."
        )
        raise Refusal(409, "user_in_use", message)
    for table, delete in ((schema.jobs, jobs.delete), (schema.datasets, jobs.delete_dataset)):
        for own in connection.scalars(sa.select(table.c.id).filter_by(owner_id=user.id)).all():
            delete(connection, own)
    connection.execute(users.delete().filter_by(id=user.id))


def issue_token(
    connection: sa.Connection,
    user_id: str,
    name: str = "first",
    scope: str = "write",
    expires_at: float | None = None,
    issued_by: str | None = None,
) -> Issued:
    issued = Issued(new_id(), f"ent_{secrets.token_urlsafe(32)}")
    row = {"user_id": user_id, "name": name, "scope": scope, "expires_at": expires_at}
    row |= {"id": issued.id, "hash": _hash(issued.token), "issued_by": issued_by}
    connection.execute(tokens.insert().values(row))
    return issued


def replace_tokens(connection: sa.Connection, user_id: str, by: str = _SHELL) -> Issued:
    """For a lost token: revoke all that the user has, and issue one. The user is told by whom."""
    connection.execute(
        tokens.update().filter_by(user_id=user_id).where(NOT_REVOKED).values(revoked_by=by)
    )
    connection.execute(token_resets.insert().values(user_id=user_id, reset_by=by))
    return issue_token(connection, user_id, "replacement", issued_by=by)


def resets_of(connection: sa.Connection, user_id: str) -> list[dict[str, Any]]:
    """Newest first."""
    resets = token_resets.select().filter_by(user_id=user_id).order_by(sa.desc("created_at"))
    return [{"at": row.created_at, "by": row.reset_by} for row in connection.execute(resets)]


def _named(connection: sa.Connection, name: str) -> str | None:
    # Folded here, since the two databases disagree on the case of letters beyond ASCII.
    wanted = clean_label(name).casefold()
    everyone = connection.execute(sa.select(users.c.id, users.c.name)).all()
    return next((user.id for user in everyone if wanted in (user.id, user.name.casefold())), None)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
