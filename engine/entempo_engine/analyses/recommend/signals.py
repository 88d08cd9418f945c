"""The statistics by which partners are recommended, for a sender i and a candidate j.

Each is of strictly earlier events, and has no unit. A product lets one statistic weigh more for
some senders: a stranger's popularity, say, for a sender who often turns to strangers.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from entempo_engine.analyses.recommend.memory import Indexes, LastEnd
from entempo_engine.models.relational.candidates import Candidates
from entempo_engine.models.relational.likelihood import Singles, scores
from entempo_engine.models.relational.statistics import Statistics
from entempo_engine.models.relational.tallies import Tally
from entempo_engine.numerics.arrays import Counts, Flags, Floats, Ids

Columns = Iterator[np.ndarray]


class _Sender(NamedTuple):
    """`novelty` is the share of its events that opened a pair, and `latest` its last receiver."""

    experience: Singles
    novelty: Singles
    latest: Ids


class Signals:
    """One sweep. Most candidates are strangers, so a pair's own history is read for the rest."""

    def __init__(self, memory: Indexes) -> None:
        history, n_nodes = memory.history, memory.history.n_nodes
        self._memory, self._copies = memory, np.int32(history.copies)
        self._scales = memory.scales.astype(np.float32)
        self._one_mode = not history.study.events.possible.bipartite
        self._replies = self._one_mode and history.copies == 1
        self._rates = rates = [0.0, *(math.log(2) / memory.scales[:0:-1])]
        self._ever, *self._fading = (Statistics(history, rate) for rate in rates[:3])
        self._either, self._between = (
            Statistics(history.both_ways),
            Statistics(history.both_ways, 0),
        )
        self._last_receiver, self._last_sender = LastEnd(memory, False), LastEnd(memory, True)
        opens, stays = memory.opens_pair, memory.previous_receiver == history.target
        self._sent = Tally(history, history.source, n_nodes + 1, None)
        self._opened = [memory.tally(history.source, opens, n_nodes + 1) for _ in "ij"]
        self._newcomers = [memory.tally(history.target, opens, n_nodes, rate) for rate in rates]
        self._stayed = memory.tally(history.source, stays, n_nodes)
        self._pair_stayed = memory.tally(history.pairs.of_event, stays, history.pairs.n_slots)
        paths, followings = memory.paths, memory.followings
        self._paths = [
            memory.tally(paths.of_event, ~stays, paths.n_slots, rate) for rate in (0, 0, rates[2])
        ]
        self._followings = Tally(history, followings.of_event, followings.n_slots, None)

    def values(self, rows: Candidates) -> Singles:
        of_all, known, of_known = self._read(rows)
        x = np.zeros((len(of_all) + len(of_known), len(rows)), np.float32)
        x[: len(of_all)], x[len(of_all) :, known] = of_all, of_known
        return x

    def scores(self, rows: Candidates, theta: Floats) -> Floats:
        of_all, known, of_known = self._read(rows)
        score = scores(of_all, theta[: len(of_all)])
        score[known] += scores(of_known, theta[len(of_all) :])
        return score

    def met(self, rows: Candidates) -> Flags:
        """In either direction."""
        return self._either.tally("ij", rows)[0] > 0

    def _read(self, rows: Candidates) -> tuple[Singles, Counts, Singles]:
        met, seen = self.met(rows), rows.seen * self._copies
        sent, known = self._ever.tally("i*", rows)[0], np.flatnonzero(met)
        novelty = _novelty(self._opened[0].read(seen, rows.source)[0], sent)
        sender = _Sender(_log1p(sent), novelty, self._last_receiver.read(seen, rows.source))
        new = (~met).astype(np.float32)
        of_all = [*self._of_receiver(rows, new, sender), *self._of_others(rows, new, sender)]
        of_known = list(self._of_pair(rows[known], _Sender._make(each[known] for each in sender)))
        return np.array(of_all, np.float32), known, np.array(of_known, np.float32)

    def _of_receiver(self, rows: Candidates, new: Singles, sender: _Sender) -> Columns:
        """How much and how lately j received and sent, and how many took it up."""
        fresh = self._freshness(self._age(self._ever, "*j", rows))
        popular = [self._faded(s.tally("*j", rows), rate, rows) for s, rate in self._counters]
        for signal in (*fresh, *popular):
            yield from (signal, signal * new)
        for trait in (sender.experience * new, sender.novelty * new):
            yield from (trait * fresh[0], trait * fresh[2])
        unknown = (sender.experience == 0) * new
        for tally, rate in zip(self._newcomers, self._rates, strict=True):
            newcomers = self._faded(tally.read(rows.seen * self._copies, rows.target), rate, rows)
            yield from (newcomers * new, newcomers * unknown)
        if self._replies:
            yield from self._freshness(self._age(self._ever, "j*", rows))
            yield _log1p(self._ever.tally("j*", rows)[0])

    def _of_others(self, rows: Candidates, new: Singles, sender: _Sender) -> Columns:
        """Shared partners, where others went from i's last receiver, and who last sent to j."""
        seen, paths = rows.seen * self._copies, self._memory.paths
        if self._one_mode:
            shared = _log1p(self._either.triads("transitivity", rows))
            yield from (shared, shared * new)
        onward, back = (
            paths.slots(sender.latest, rows.target),
            paths.slots(rows.target, sender.latest),
        )
        steps = zip(self._paths, (onward, back, onward), (0, 0, self._rates[2]), strict=True)
        for tally, slots, rate in steps:
            taken = self._faded(tally.read(seen, slots), rate, rows)
            yield from (taken, taken * new)
        other = self._last_sender.read(seen, rows.target)
        another = (other != rows.source).astype(np.float32)
        fresh = self._freshness(self._age(self._ever, "*j", rows))[1] * another
        followed = self._followings.read(seen, self._memory.followings.slots(rows.source, other))
        sent = self._sent.read(seen, other)[0]
        roving = _novelty(self._opened[1].read(seen, other)[0], sent)
        yield from [another, fresh, _log1p(followed[0]) * another, _log1p(followed[0]) * fresh]
        for trait in (_log1p(sent) * fresh, roving * fresh):
            yield from (trait, trait * new, trait * new * sender.novelty * sender.experience)

    def _of_pair(self, rows: Candidates, sender: _Sender) -> Columns:
        """How often and how lately i and j met, in each direction and in either."""
        age, idle = (self._age(self._between, which, rows) for which in ("ij", "i*"))
        rank, busy = self._between.recency("ij", rows), self._freshness(idle)
        yield np.ones(len(rows))
        yield from (sender.novelty, sender.experience, *busy)
        lag = np.log((age + self._scales[0] / 10) / (idle + self._scales[0] / 10))
        for signal in (lag, np.log(rank), rank == 1):
            yield from (signal, signal * busy[1], signal * sender.novelty)
        for which in ("ij", "ji") if self._replies else ("ij",):
            own = self._age(self._ever, which, rows)
            counts = [self._faded(s.tally(which, rows), rate, rows) for s, rate in self._counters]
            yield from (*self._freshness(own), *counts, counts[0] * busy[1])
            if self._replies:
                yield from (own < np.inf, self._ever.recency(which, rows, which == "ji"))
        if self._replies:
            owed = own == age  # j sent last
            yield from (owed, owed * rank, *(owed * fresh for fresh in self._freshness(age)))
        seen, again = rows.seen * self._copies, sender.latest == rows.target
        slots = self._memory.history.pairs.slots(rows.source, rows.target)
        stays = self._pair_stayed.read(seen, slots)[0]
        visits = _log1p(self._ever.tally("ij", rows)[0] - stays)
        habit = _log1p(self._stayed.read(seen, rows.source)[0]) - sender.experience
        for signal in (again, again * habit, again * (_log1p(stays) - visits), visits):
            yield from (signal, signal * busy[1])
        yield again * busy[0]

    @property
    def _counters(self) -> Iterator[tuple[Statistics, float]]:
        return zip((self._ever, *self._fading), self._rates, strict=False)

    def _faded(self, tally: tuple[Floats, Floats], rate: float, rows: Candidates) -> Singles:
        """log(1 + the count as it stands now)."""
        count, last = tally
        if not rate:
            return _log1p(count)
        exponent = np.maximum(rate * (last - self._ever.now(rows)), -60).astype(np.float32)
        return _log1p(count.astype(np.float32) * np.exp(exponent))

    def _age(self, statistics: Statistics, which: str, rows: Candidates) -> Singles:
        def age() -> Singles:
            count, last = statistics.tally(which, rows)
            return np.where(count > 0, statistics.now(rows) - last, np.inf).astype(np.float32)

        return rows.once((statistics, which), age)

    def _freshness(self, age: Singles) -> list[Singles]:
        """1 just after an event, a half at each scale of time, and 0 without any."""
        return [scale / (scale + age) for scale in self._scales]


def _novelty(opened: Floats, sent: Floats) -> Singles:
    return ((opened + 0.5) / (sent + 1)).astype(np.float32)


def _log1p(count: np.ndarray) -> Singles:
    return np.log(count.astype(np.float32, copy=False) + np.float32(1))
