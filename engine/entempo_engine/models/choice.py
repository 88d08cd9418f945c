"""The probability of an event's pair given the history: the mark distribution of the process.

    pi_ab(t) = sum over terms c and decays s of weights[c, s] x_cs(a -> b, t) / total
    x_cs     = sum over t_k < t of exp(-beta_s (t - t_k)) q_c(a -> b | event k)

Each q sums to 1, or is 0 where event k has no such follow-up. The first two terms ignore their
parent, and draw by the marks or uniformly. The others are the motifs, with one term for each
rule by which a third node may be drawn.

beta_0 is 0, and that excitation term is a mean over the earlier events, not a sum. For the first
two terms it is therefore constant, from the first instant on.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from entempo_engine.events.motif_names import motif_names
from entempo_engine.numerics.arrays import Floats, Ids

RULES = ("anyone", "strength", "partner")
ANYONE, STRENGTH, PARTNER = range(len(RULES))
MARKS, UNIFORM, FIRST_MOTIF = range(3)  # terms
RECEIVES, SENDS = 0, 1  # the third node's part in the follow-up
NONE = -1


class ChoiceTerms(NamedTuple):
    """The motif and the third-node rule of each excitation term, or NONE."""

    motif: Ids
    rule: Ids


@cache
def terms(directed: bool) -> ChoiceTerms:
    own_pair, motifs = 2 if directed else 1, len(motif_names(directed))
    listed = [(NONE, NONE)] * FIRST_MOTIF + [(motif, NONE) for motif in range(own_pair)]
    listed += [(motif, rule) for motif in range(own_pair, motifs) for rule in range(len(RULES))]
    return ChoiceTerms(*np.array(listed, np.int32).T.copy())


@dataclass(frozen=True, eq=False)
class Choice:
    """A follow-up with a third node keeps one node u of its parent, and replaces the other, v.

    The third node is any other node of v's group. Its weight is 1 under `anyone`, and
    `popularity[part, node]` under `strength`. Under `partner` it is the number of times that u
    had turned to it before the parent, plus an equal share of one. A node turns to a partner
    with each event between them, unless that was its only partner at its previous instant.
    """

    weights: Floats
    beta: Floats
    popularity: Floats
