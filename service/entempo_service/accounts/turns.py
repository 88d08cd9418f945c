"""A few places that users take in turns, so that nobody's flood holds up another."""

import threading
from collections import Counter, deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager


class Turns:
    """A free place goes to whoever holds the fewest, and among those to the one served longest
    ago. Nobody holds more than `each`, and one's own requests keep their order."""

    def __init__(self, places: int, each: int) -> None:
        self._free, self._each = places, each
        self._held: Counter[Hashable] = Counter()
        self._lines: dict[Hashable, deque[threading.Event]] = {}  # in the order of serving
        self._lock = threading.Lock()

    def take(self, who: Hashable) -> bool:
        """Whether it had to wait."""
        called = threading.Event()
        with self._lock:
            self._lines.setdefault(who, deque()).append(called)
            self._call_next()
            waits = not called.is_set()
        called.wait()
        return waits

    def give_back(self, who: Hashable) -> None:
        with self._lock:
            self._held -= Counter([who])
            self._free += 1
            self._call_next()

    @contextmanager
    def of(self, who: Hashable) -> Iterator[None]:
        self.take(who)
        try:
            yield
        finally:
            self.give_back(who)

    def _call_next(self) -> None:
        who = min(self._lines, key=self._held.__getitem__, default=None)
        if self._free and who is not None and self._held[who] < self._each:
            line = self._lines.pop(who)
            self._held[who] += 1
            self._free -= 1
            line.popleft().set()
            if line:
                self._lines[who] = line
