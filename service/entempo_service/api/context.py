"""What a route works with: the server's parts, and the user who calls."""

from dataclasses import dataclass

from flask import current_app, g
from werkzeug.local import LocalProxy

from entempo_service.accounts import Caller
from entempo_service.accounts.rate_limit import RateLimit
from entempo_service.api.seats import Seats
from entempo_service.database import Database
from entempo_service.jobs.broker import Broker
from entempo_service.settings import Settings


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    broker: Broker
    rate_limit: RateLimit
    seats: Seats

    @classmethod
    def of(cls, settings: Settings) -> "Service":
        database = Database.of(settings)
        rate_limit, seats = RateLimit(settings.requests_per_minute), Seats(settings.api_threads)
        return cls(settings, database, Broker(settings, database), rate_limit, seats)


service: Service = LocalProxy(lambda: current_app.extensions["entempo"])  # type: ignore[assignment]
caller: Caller = LocalProxy(lambda: g.caller)  # type: ignore[assignment]
