"""Draws a pair for each given time, conditional on the pairs drawn before it."""

from dataclasses import replace

import numpy as np

from entempo_engine.events.motif_names import (
    BROADCAST,
    CHAIN,
    CONVERGENCE,
    RECIPROCITY,
    REPETITION,
    REVERSE_CHAIN,
    SHARED_NODE,
)
from entempo_engine.events.sample import Sample
from entempo_engine.mark_layers.marks import Marks
from entempo_engine.models import ChoiceProcess, Process
from entempo_engine.models.choice import (
    ANYONE,
    FIRST_MOTIF,
    MARKS,
    SENDS,
    STRENGTH,
    UNIFORM,
    Choice,
    terms,
)
from entempo_engine.numerics.arrays import Floats, Ids
from entempo_engine.numerics.lanes import LANES, padded
from entempo_engine.progress import Progress
from entempo_engine.surrogates.simulation.choosing import (
    EVERYONE,
    IN,
    OUT,
    Law,
    Nodes,
    ParentLists,
    PartialLog,
    choose,
)
from entempo_engine.surrogates.simulation.times import TimeSource

_PIECE = 2**16  # events between two checks for cancellation


class Chooser:
    """Undirected events are drawn as directed ones whose two directions are equally likely."""

    def __init__(self, process: ChoiceProcess, past: Sample, times: TimeSource) -> None:
        self._past, self._times, self._earlier = past, times, past.periods.observed(past.time)
        choice, marks, possible = process.choice, process.marks, past.possible
        weights, (motif, rule) = choice.weights, terms(True)
        if not past.directed:
            possible = replace(possible, directed=True)
            listed = marks.listed and marks.listed.both_ways()
            marks, weights = replace(marks, possible=possible, listed=listed), _both_ways(weights)
        uniform = Marks(possible)
        self._samplers = marks.sampler(), uniform.sampler()

        members, starts = possible.members
        weight = np.vstack([np.ones(past.n_nodes), choice.popularity])
        reach = np.pad(np.cumsum(weight[:, members], axis=1), ((0, 0), (1, 0)))
        position = np.argsort(members).astype(np.int32)
        candidates = possible.sum_over_partners(weight[0])
        self._nodes = Nodes(possible.group, members, position, starts, reach.copy("C"), candidates)

        share = np.zeros((past.n_nodes, len(motif)))
        share[:, MARKS], share[:, UNIFORM] = marks.sender_shares, uniform.sender_shares
        as_third = np.isin(motif, [CONVERGENCE, REVERSE_CHAIN])
        share[:, (motif >= 0) & ~as_third] = 1.0
        for by, own in (ANYONE, weight[0]), (STRENGTH, choice.popularity[SENDS]):
            in_group = own / np.bincount(possible.group, own)[possible.group]
            share[:, as_third & (rule == by)] = in_group[:, None]
        sent, received = (
            np.isin(motif, [REPETITION, BROADCAST]),
            np.isin(motif, [RECIPROCITY, CHAIN]),
        )
        parents = np.select([sent, received], [OUT, IN], EVERYONE)
        beta = np.pad(choice.beta, (0, LANES - len(choice.beta)), "edge")
        self._law = Law(padded(weights), beta, motif, rule, parents, share, bool(past.directed))

    def draw(self, rng: np.random.Generator, progress: Progress) -> tuple[Floats, Ids, Ids]:
        past, (time, sender, duplicate) = self._past, self._times(rng, progress)
        blank = np.zeros(len(time), np.int32)
        log = PartialLog(
            np.append(self._earlier, past.periods.observed(time)),
            np.append(past.source, blank if sender is None else sender),
            np.append(past.target, blank),
            np.append(np.zeros(len(past), bool), blank > 0 if duplicate is None else duplicate),
            len(past),
            sender is not None,
        )
        memory, done = ParentLists.blank(log, past.n_nodes), 0
        while done < len(log.time):
            progress.check()
            done = choose(
                log, done, done + _PIECE, self._law, self._nodes, self._samplers, memory, rng
            )
        return time, *past.possible.canonical(log.source[len(past) :], log.target[len(past) :])


def _both_ways(weights: Floats) -> Floats:
    """The directed terms that add up to these undirected ones."""
    repeats, shared = weights[FIRST_MOTIF] / 2, weights[terms(False).motif == SHARED_NODE] / 4
    return np.vstack([weights[:FIRST_MOTIF], repeats, repeats, np.tile(shared, (4, 1))])


def as_choice(process: Process, past: Sample) -> ChoiceProcess:
    """One of the paper's processes, as a distribution of pairs given the times."""
    rate, replies, marks = process.rate, process.replies, process.marks
    weights, beta = np.zeros((len(terms(past.directed).motif), 3)), np.array([0.0, 1.0, 1.0])
    weights[MARKS, 0] = 1.0
    if replies:
        beta[1:] = rate.beta[0], replies.beta
        weights[MARKS, :2] = rate.baseline[0, 0], rate.eta[0] * rate.beta[0]
        weights[FIRST_MOTIF + RECIPROCITY, 2] = replies.rho * replies.beta
    return ChoiceProcess(rate, marks, Choice(weights, beta, np.ones((2, past.n_nodes))))
