"""/v1/users: accounts, for admins."""

from typing import Annotated

import sqlalchemy as sa
from pydantic import Field

from entempo_service import accounts
from entempo_service.accounts import quotas
from entempo_service.accounts.access import Row
from entempo_service.api.context import caller, service
from entempo_service.api.gate import require_admin
from entempo_service.api.inputs import Body, ById, Name, optional
from entempo_service.api.paging import Page, Paging
from entempo_service.api.routing import Json, Moment, Shape, blueprint
from entempo_service.database.schema import users
from entempo_service.errors import Refusal

routes = blueprint("users")
routes.before_request(require_admin)

JobCount = Annotated[int, Field(ge=1, lt=2**31)]
ByteCount = Annotated[int, Field(ge=0, lt=2**53)]


class Usage(Shape):
    storage_bytes: int
    queued_jobs: int
    running_jobs: int


class Quotas(Shape):
    max_storage_bytes: int
    max_queued_jobs: int
    max_running_jobs: int


class TokenReset(Shape):
    at: Moment
    by: str


class User(Shape):
    id: str
    name: str
    admin: bool
    disabled: bool
    created_at: Moment
    usage: Usage
    quotas: Quotas
    token_resets: list[TokenReset] = Field(
        description="Each time that someone else got a token for this account, newest first."
    )


class UserPage(Page):
    rows: list[User]


class UserWithToken(User):
    token: str = Field(description="Shown only now.")


class UserRequest(Body):
    name: Name
    admin: bool = False


class UserChanges(Body):
    """What is left out stays as it is. A quota of null is the server's setting."""

    admin: bool = optional()
    disabled: bool = optional("Ends the user's access at once, and cancels their jobs.")
    max_storage_bytes: ByteCount | None = None
    max_queued_jobs: JobCount | None = None
    max_running_jobs: JobCount | None = None


@routes.post("/users", responses={201: UserWithToken})
def create_user(body: UserRequest) -> tuple[Json, int]:
    """Add a user, with a first token to hand to them."""
    with service.database.write() as connection:
        user_id = accounts.create_user(connection, body.name, body.admin)
        token = accounts.issue_token(connection, user_id, issued_by=caller.name).token
        user = describe(connection, find(connection, user_id))
    return UserWithToken.of(user | {"token": token}), 201


@routes.get("/users", responses={200: UserPage})
def list_users(query: Paging) -> Json:
    """All users, with their usage and quotas."""
    with service.database.read() as connection:
        rows, cursor = query.page(connection, users.select())
        return UserPage.of({"rows": [describe(connection, row) for row in rows], "next": cursor})


@routes.get("/users/<id>", responses={200: User})
def get_user(path: ById) -> Json:
    """One user."""
    with service.database.read() as connection:
        return User.of(describe(connection, find(connection, path.id)))


@routes.patch("/users/<id>", responses={200: User})
def change_user(path: ById, body: UserChanges) -> Json:
    """Disable a user, make them an admin, or set their quotas."""
    if path.id == caller.id and (body.disabled or body.admin is False):
        message = "That would lock you out. Ask another admin to do it."
        raise Refusal(409, "own_account", message)
    with service.database.write() as connection:
        accounts.update_user(connection, path.id, **body.model_dump(exclude_unset=True))
        user = describe(connection, find(connection, path.id))
    service.broker.wake()  # a higher quota may let queued jobs start
    return User.of(user)


@routes.post("/users/<id>/token", responses={201: UserWithToken})
def replace_tokens(path: ById) -> tuple[Json, int]:
    """For a lost token: revoke all of a user's tokens, and give one new. The user is told."""
    if path.id == caller.id:
        message = "You still have a token. Make another with POST /v1/tokens, then revoke the old."
        raise Refusal(409, "own_account", message)
    with service.database.write() as connection:
        found = find(connection, path.id)
        token = accounts.replace_tokens(connection, found.id, by=caller.name).token
        user = describe(connection, found)
    return UserWithToken.of(user | {"token": token}), 201


@routes.delete("/users/<id>", responses={204: None})
def delete_user(path: ById) -> tuple[str, int]:
    """Delete a disabled user, with all their datasets and jobs."""
    with service.database.write() as connection:
        accounts.delete_user(connection, find(connection, path.id))
    return "", 204


def find(connection: sa.Connection, user_id: str) -> Row:
    if user := connection.execute(users.select().filter_by(id=user_id)).first():
        return user
    raise Refusal(404, "not_found", "There is no such user. GET /v1/users lists their ids.")


def describe(connection: sa.Connection, user: Row) -> Json:
    return user._asdict() | {
        "usage": quotas.usage(connection, user.id),
        "quotas": quotas.quotas(connection, service.settings, user.id),
        "token_resets": accounts.resets_of(connection, user.id),
    }
