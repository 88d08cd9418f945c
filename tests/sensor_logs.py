"""A made-up sensor's rows."""

import numpy as np


def sensor_rows(seed=0, slot=20, contacts=120):
    """Sorted (time, node, node). Node k is in the class k % 3."""
    rng = np.random.default_rng(seed)
    rows = set()
    for start in rng.integers(0, 400, contacts):
        i, j = sorted(rng.choice(12, 2, replace=False))
        rows |= {(int(start + k) * slot, f"n{i:02}", f"n{j:02}") for k in range(rng.geometric(0.4))}
    return sorted(rows)


def sensor_text(rows, header=""):
    lines = (f"{t} {i} {j} c{int(i[1:]) % 3} c{int(j[1:]) % 3}\n" for t, i, j in rows)
    return header + "".join(lines)
