"""/v1/me and /v1/tokens: the caller's own account."""

from typing import Literal

import sqlalchemy as sa
from pydantic import Field

from entempo_service import accounts
from entempo_service.api.context import caller, service
from entempo_service.api.inputs import Body, ById, Name
from entempo_service.api.paging import Page, Paging
from entempo_service.api.routing import Json, Moment, Shape, blueprint
from entempo_service.api.users import User, describe, find
from entempo_service.database import NOW
from entempo_service.database.schema import tokens
from entempo_service.errors import Refusal

routes = blueprint("account")

Scope = Literal["read", "write"]
_CENTURY = 100 * 365 * 86400


class Me(User):
    token_id: str = Field(description="Of the token in use, as are `scope` and `expires_at`.")
    scope: Scope
    expires_at: Moment | None


class Token(Shape):
    id: str
    name: str
    scope: Scope
    issued_by: str | None = Field(description="Who made it for you, and may still hold it.")
    created_at: Moment
    expires_at: Moment | None
    expired: bool = False


class TokenPage(Page):
    rows: list[Token]


class NewToken(Token):
    token: str = Field(description="Shown only now.")


class TokenRequest(Body):
    name: Name
    scope: Scope = "read"
    expires_in: float | None = Field(
        None, gt=0, le=_CENTURY, description="Seconds. No token outlives the one that made it."
    )


@routes.get("/me", responses={200: Me})
def get_me() -> Json:
    """Who you are, what you hold, and your quotas."""
    with service.database.read() as connection:
        user = describe(connection, find(connection, caller.id))
    token = {"token_id": caller.token_id, "scope": caller.scope, "expires_at": caller.expires_at}
    return Me.of(user | token)


@routes.post("/tokens", responses={201: NewToken})
def create_token(body: TokenRequest) -> tuple[Json, int]:
    """Make a token for yourself. Give dashboards the scope `read`."""
    with service.database.write() as connection:
        asked = body.expires_in and connection.scalar(sa.select(NOW + body.expires_in))
        expiry = min(filter(None, (asked, caller.expires_at)), default=None)
        issued = accounts.issue_token(connection, caller.id, body.name, body.scope, expiry)
        row = connection.execute(tokens.select().filter_by(id=issued.id)).one()
    return NewToken.of(row._asdict() | {"token": issued.token}), 201


@routes.get("/tokens", responses={200: TokenPage})
def list_tokens(query: Paging) -> Json:
    """Your tokens, without their secrets."""
    with service.database.read() as connection:
        expired = sa.func.coalesce(tokens.c.expires_at <= NOW, False).label("expired")
        rows, cursor = query.page(connection, sa.select(tokens, expired).where(_own()))
    return TokenPage.of({"rows": rows, "next": cursor})


@routes.delete("/tokens/<id>", responses={204: None})
def revoke_token(path: ById) -> tuple[str, int]:
    """Revoke one of your tokens at once."""
    with service.database.write() as connection:
        revoked = connection.execute(tokens.delete().where(_own(), tokens.c.id == path.id))
        if not revoked.rowcount:
            raise Refusal(404, "not_found", "You have no such token. GET /v1/tokens lists yours.")
    return "", 204


def _own() -> sa.ColumnElement[bool]:
    return (tokens.c.user_id == caller.id) & accounts.NOT_REVOKED
