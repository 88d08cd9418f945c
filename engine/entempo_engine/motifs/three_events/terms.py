"""The one sum that counts three-event motifs without listing them.

Two events of a triple are *near* ones, a before b, and the third is the *far* one. With C(t) the
number of far events up to t, the triples of one near couple are

    far event last     C(t_a + delta) - C(t_b)
    far event between  C(just before t_b) - C(t_a)
    far event first    C(just before t_a) - C(just before t_b - delta)

Each is a term in a plus a term in b. So an event adds its own term once for every near event
within delta after it or before it, and no couple is ever visited.
"""

from entempo_engine.numerics.arrays import Counts
from entempo_engine.numerics.jit import kernel

# Around an event at t, the events before t - delta, before t, up to t and up to t + delta.
EXPIRED, BEFORE, UP_TO, IN_REACH = range(4)
FIRST, BETWEEN, LAST = range(3)


@kernel(lean=True)
def add_terms(totals: Counts, own: int, near: Counts, far: Counts, flip: int) -> None:
    """Add to `totals[far event's position, a's direction, b's direction, far direction]`.

    `near` and `far` are counts by [cut, direction], for an event of direction `own`. With `flip`
    1, the far direction turns round when this event is b. Sums may wrap, as their total does not.
    """
    for other in range(2):
        after = near[IN_REACH, other] - near[UP_TO, other]
        before = near[BEFORE, other] - near[EXPIRED, other]
        if after:
            for way in range(2):
                totals[LAST, own, other, way] += after * far[IN_REACH, way]
                totals[BETWEEN, own, other, way] -= after * far[UP_TO, way]
                totals[FIRST, own, other, way] += after * far[BEFORE, way]
        if before:
            for way in range(2):
                totals[LAST, other, own, way ^ flip] -= before * far[UP_TO, way]
                totals[BETWEEN, other, own, way ^ flip] += before * far[BEFORE, way]
                totals[FIRST, other, own, way ^ flip] -= before * far[EXPIRED, way]
