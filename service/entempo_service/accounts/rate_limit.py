"""A token bucket for each user."""

import math
import threading
import time

from entempo_service.errors import Refusal


class RateLimit:
    """Allows `per_minute` requests at once, and as many again in every minute after."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def spend(self, user_id: str) -> None:
        per_second = self._per_minute / 60
        with self._lock:
            now = time.monotonic()
            left, then = self._buckets.get(user_id, (self._per_minute, now))
            left = min(left + (now - then) * per_second, self._per_minute)
            self._buckets[user_id] = (left - 1 if left >= 1 else left, now)
        if left < 1:
            seconds = math.ceil((1 - left) / per_second)
            message = (
                f"You sent more than {self._per_minute:,} requests a minute. Try again in "
                f"{seconds} s, and follow jobs with ?wait=60 in place of polling."
            )
            raise Refusal(429, "rate_limited", message, retry_after=seconds)
