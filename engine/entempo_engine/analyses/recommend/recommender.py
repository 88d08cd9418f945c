"""A fitted choice of receiver, and the ranks that it gives to later events."""

import numpy as np

from entempo_engine.analyses.recommend.memory import Indexes
from entempo_engine.analyses.recommend.signals import Signals
from entempo_engine.models.relational.candidates import Candidates, batches
from entempo_engine.models.relational.design import sampled_sets
from entempo_engine.models.relational.history import History
from entempo_engine.models.relational.likelihood import Likelihood
from entempo_engine.models.relational.sampling import Sampler
from entempo_engine.models.relational.statistics import Statistics
from entempo_engine.numerics.arrays import Counts, Floats, Ids
from entempo_engine.numerics.grouping import pair_keys, ranges
from entempo_engine.numerics.newton import Penalised, maximise
from entempo_engine.progress import Progress

TESTED_ROWS, FEWEST_TESTED = 60_000_000, 500
TRAINING_CHOICES, CONTROLS = 30_000, 24
RANKED_ROWS = 2**15
_PRECISION = 1.0  # of a Gaussian prior on each weight, which keeps few events from overfitting


def choices(history: History, positions: Ids) -> Candidates:
    """Those events as choices of a receiver. Without direction, each end chooses the other."""
    copies, time = history.copies, history.study.events.time
    entries = (positions[:, None] * copies + np.arange(copies)).ravel()
    seen = history.earlier[entries] // np.int32(copies)
    return Candidates(time[seen], seen, history.source[entries], history.target[entries])


def acts_of(cases: Candidates) -> tuple[Counts, Counts]:
    """The first case of each sender at each instant, and each case's number among those."""
    keys = pair_keys(cases.seen, cases.source)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def fit_weights(memory: Indexes, rng: np.random.Generator, progress: Progress) -> Floats:
    """A ridge conditional logit of the latest training events against sampled other receivers."""
    history, blocks = memory.history, []
    explained = history.study.explained
    latest = explained[explained < memory.n_train][-(TRAINING_CHOICES // history.copies) :]
    cases, sampler = choices(history, latest), Sampler(history, True, rng)
    for block, done in sampled_sets(cases, Signals(memory).values, sampler, CONTROLS):
        progress.step("learning from the training events", done / 2)
        blocks.append(block)
    theta = np.zeros(len(blocks[0].x))
    for some in (blocks[:1], blocks):
        problem = Penalised(Likelihood(some, progress), _PRECISION)
        theta = maximise(problem, theta, longest_step=3.0, tolerance=0.1).theta
    return theta


def rank_choices(
    memory: Indexes, theta: Floats, cases: Candidates, progress: Progress
) -> tuple[Floats, Floats]:
    """Each true receiver's rank by the model, and by the latest partner first.

    It is among all possible receivers but the act's other true ones, and ties count half.
    """
    possible = memory.history.study.events.possible
    first, act = acts_of(cases)
    acts, by_act = cases[first], np.argsort(act, kind="stable")
    bounds = np.searchsorted(act[by_act], np.arange(len(acts) + 1))
    signals, latest = Signals(memory), Statistics(memory.history.both_ways, 0.0)
    ranks = np.empty((2, len(cases)))
    for some in batches(possible.receivers[acts.source], RANKED_ROWS):
        progress.step("ranking the test events", some.start / len(acts))
        rows, starts = acts[some].with_every_receiver(possible)
        own = by_act[bounds[some.start] : bounds[some.stop]]
        sets, sizes = act[own] - some.start, np.diff(starts)
        keys = pair_keys(np.repeat(np.arange(len(sizes)), sizes), rows.target)
        true = np.searchsorted(keys, pair_keys(sets, cases.target[own]))
        rivals = ranges(starts[sets], sizes[sets])
        count, last = latest.tally("ij", rows)
        for rank, score in zip(
            ranks, (signals.scores(rows, theta), np.where(count > 0, last, -1.0)), strict=True
        ):
            bar = np.repeat(score[true], sizes[sets])
            score[true] = -np.inf
            above = 1 + np.sign(score[rivals] - bar)
            rank[own] = 1 + np.add.reduceat(above, np.cumsum(sizes[sets]) - sizes[sets]) / 2
    return ranks[0], ranks[1]
