"""What a route works with: the server's parts, and the user who calls."""

import threading
from dataclasses import dataclass

from flask import current_app, g
from werkzeug.local import LocalProxy

from entempo_service.accounts import Caller
from entempo_service.accounts.rate_limit import RateLimit
from entempo_service.database import Database
from entempo_service.jobs.broker import Broker
from entempo_service.settings import Settings


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    broker: Broker
    rate_limit: RateLimit
    waiting_room: threading.Semaphore

    @classmethod
    def of(cls, settings: Settings) -> "Service":
        database = Database.of(settings)
        # Requests that wait must leave threads for those that do not.
        waiting_room = threading.Semaphore(settings.api_threads * 3 // 4)
        rate_limit = RateLimit(settings.requests_per_minute)
        return cls(settings, database, Broker(settings, database), rate_limit, waiting_room)


service: Service = LocalProxy(lambda: current_app.extensions["entempo"])  # type: ignore[assignment]
caller: Caller = LocalProxy(lambda: g.caller)  # type: ignore[assignment]
