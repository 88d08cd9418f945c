"""The maximum of the likelihood, and which terms have no finite, separate estimate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from entempo_engine.effects.likelihood import Block, Expansion, Likelihood
from entempo_engine.numerics.arrays import Flags, Floats
from entempo_engine.numerics.newton import Maximum, maximise, newton_step
from entempo_engine.progress import Progress

_MANY_ROWS = 500_000
_ROUGH_SHARE = 12  # every so many blocks make a first, rough fit
_LONGEST_STEP = 8.0  # in a term's part of the score
_FLAT = 1e-10  # of a term's mean square
_NOTHING = 1e-12  # a sum of squares, as that of counts which have faded away
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Estimates:
    """`redundant[p]` lists the earlier terms that give term p, which is held at 0. It lists none
    for a constant. `runaway` is +1 or -1 where the likelihood rises for ever that way, and NaN for
    a term on which nothing depends once those are infinite. `clustered` are variances too."""

    theta: Floats
    covariance: Floats
    loglik: float
    converged: bool
    redundant: dict[int, list[int]]
    runaway: Floats
    clustered: Floats | float = np.nan

    @property
    def variance(self) -> Floats:
        return self.covariance.diagonal()

    @property
    def finite(self) -> Flags:
        return (self.runaway == 0) & ~np.isin(np.arange(len(self.theta)), list(self.redundant))

    @property
    def n_params(self) -> int:
        return len(self.theta) - len(self.redundant)


def estimate(blocks: Sequence[Block], start: Floats, progress: Progress) -> Estimates:
    """Newton's method. Many rows take few steps, from the maximum for a part of them."""
    many = len(blocks) > 3 and sum(block.x.shape[1] for block in blocks) > _MANY_ROWS
    stride = min(_ROUGH_SHARE, len(blocks) // 2)
    some = blocks[stride // 2 :: stride] if many else blocks
    redundant = _redundant_terms(some, len(start), progress)
    spread = _spread(blocks if redundant else some)
    if redundant and some is not blocks:
        redundant = _redundant_terms(blocks, len(start), progress)
    free = ~np.isin(np.arange(len(start)), list(redundant))
    bound = np.where(free, np.inf, 0.0)
    with np.errstate(divide="ignore"):
        longest = _LONGEST_STEP / spread

    def climb(among: Sequence[Block], theta: Floats, tolerance: float) -> Maximum[Expansion]:
        return maximise(
            Likelihood(among, progress),
            theta,
            lower=-bound,
            upper=bound,
            longest_step=longest,
            tolerance=tolerance,
            most_steps=_MOST_STEPS if among is blocks else 20,
        )

    def next_step(top: Maximum[Expansion]) -> tuple[Floats, float]:
        step = np.zeros(len(start))
        return step, newton_step(top.at.gradient, top.at.information, -bound, bound, step)

    progress.step("fitting the effects")
    rough = None if some is blocks else climb(some, start, 0.05)
    progress.step("fitting the effects", 0.3)
    top = climb(blocks, rough.theta if rough and rough.converged else start, 1e-3)
    if rough and not top.converged:
        top = climb(blocks, start, 1e-3)
    # Climbing on, a term near its maximum stays put, and one on its way to infinity does not.
    reach, precision = np.where(spread > 0, spread, 1.0), 1e-5 if rough is None else 2e-3
    for tolerance in (1e-6, 1e-9):
        step, near = next_step(top)[0], top.theta
        if top.converged and (np.abs(step) * reach > precision).any():
            top = climb(blocks, near + step.clip(-longest, longest), tolerance)
    step, rise = next_step(top)
    runaway = np.sign(top.theta - near) * (np.abs(top.theta - near) * reach > 0.3) * top.converged
    if runaway.any() or not top.converged:
        step, rise = np.zeros(len(step)), 0.0
    covariance = np.zeros((len(start), len(start)))
    if top.converged:
        covariance[np.ix_(free, free)] = _inverse(top.at.information[np.ix_(free, free)])
    if runaway.any():
        runaway[(runaway == 0) & (covariance.diagonal() * reach**2 > 1e5)] = np.nan
    loglik = top.at.value + rise
    return Estimates(top.theta + step, covariance, loglik, top.converged, redundant, runaway)


def _spread(blocks: Sequence[Block]) -> Floats:
    highest = np.max([block.x.max(axis=1) for block in blocks], axis=0)
    return (highest - np.min([block.x.min(axis=1) for block in blocks], axis=0)).astype(float)


def _redundant_terms(
    blocks: Sequence[Block], n_terms: int, progress: Progress
) -> dict[int, list[int]]:
    """Regresses each term on the earlier ones, within the sets of candidates that compete."""
    at = Likelihood([block.unweighted() for block in blocks], progress).expand(np.zeros(n_terms))
    size = np.sqrt(np.where(at.squares > _NOTHING, at.squares, 1 / _FLAT))
    unit = at.information / np.outer(size, size)
    kept: list[int] = []
    redundant: dict[int, list[int]] = {}
    for term in range(n_terms):
        slopes = np.linalg.solve(unit[np.ix_(kept, kept)], unit[kept, term])
        if unit[term, term] - slopes @ unit[kept, term] > _FLAT:
            kept.append(term)
        else:
            needed = (np.abs(slopes) > 1e-5) & (unit[term, term] > _FLAT)
            redundant[term] = np.array(kept, int)[needed].tolist()
    return redundant


def _inverse(information: Floats) -> Floats:
    """The ridge only matters in the directions that lead to infinity."""
    size = np.sqrt(np.maximum(information.diagonal(), 1e-200))
    values, vectors = np.linalg.eigh(information / np.outer(size, size))
    return (vectors / np.maximum(values, 1e-12)) @ vectors.T / np.outer(size, size)
