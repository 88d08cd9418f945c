"""Replicates on threads, handed back in order so that no result depends on the threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from threading import Event
from typing import TypeVar

from entempo_engine.errors import InputError
from entempo_engine.progress import Progress

T = TypeVar("T")


def run_replicates(
    work: Callable[[int, Progress], T],
    replicates: range,
    total: int,
    threads: int,
    progress: Progress,
) -> Iterator[T]:
    """`work(replicate, progress)` for some of `total` replicates. Few results are held at once."""
    if total < 1:
        raise InputError("bad_replicates", "Ask for at least one replicate.")
    abandoned = Event()

    def check() -> None:
        if abandoned.is_set():
            raise CancelledError
        progress.check()

    watched = replace(progress, check=check)
    with ThreadPoolExecutor(threads) as pool:
        submissions = (pool.submit(work, replicate, watched) for replicate in replicates)
        pending: deque[Future[T]] = deque()
        try:
            for done in range(len(replicates)):
                name = f"replicate {replicates[done] + 1:,} of {total:,}"
                progress.step(name, done / len(replicates))
                pending.extend(islice(submissions, 2 * threads - len(pending)))
                yield pending.popleft().result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
