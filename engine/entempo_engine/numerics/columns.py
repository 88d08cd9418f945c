"""Sums over a tall design matrix, stored as design[column, row], in 32 bits or in 16.

A packed entry is the exponent and the first 8 mantissa bits of a float that is not negative. It is
rounded at random, so its error, of 0.1% on average, has mean 0. All sums are in a fixed order,
whereas those of BLAS would depend on its threads.
"""

import numpy as np
from numpy.typing import NDArray

from entempo_engine.numerics.arrays import Counts, Floats, Singles
from entempo_engine.numerics.jit import kernel

Columns = NDArray[np.float32 | np.uint16]

PACKED_ROWS = 2**17  # above which a design is packed
SKETCH_ROWS = 2**15

_DROPPED_BITS = 15
_BLOCK, _LONG_BLOCK = 256, 2**12  # rows that stay in the cache, of many columns and of one


def empty_columns(n_columns: int, n_rows: int) -> Columns:
    return np.empty((n_columns, n_rows), np.uint16 if n_rows > PACKED_ROWS else np.float32)


@kernel
def store(values: Singles, design: Columns) -> None:
    """design = values[row, column] transposed."""
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        for column in range(len(design)):
            into = design[column, start : start + _BLOCK]
            for n in range(len(block)):
                if isinstance(into[n], np.uint16):
                    dither = (start + n) * 20251 & (1 << _DROPPED_BITS) - 1  # the golden ratio
                    bits = np.float32(abs(block[n, column])).view(np.uint32)
                    into[n] = (bits + dither) >> _DROPPED_BITS
                else:
                    into[n] = block[n, column]


@kernel(inline=True)
def _value(entry: np.float32 | np.uint16) -> np.float32:
    if isinstance(entry, np.uint16):
        return np.uint32(np.uint32(entry) << np.uint32(_DROPPED_BITS)).view(np.float32)
    return np.float32(entry)


@kernel(reorder=True)
def combine(design: Columns, theta: Floats) -> Floats:
    """theta . design, for each row."""
    total = np.zeros(design.shape[1], np.float64)
    for start in range(0, len(total), _LONG_BLOCK):
        into = total[start : start + _LONG_BLOCK]
        for column in range(len(design)):
            if theta[column] != 0:
                a, weight = design[column, start : start + _LONG_BLOCK], theta[column]
                for n in range(len(into)):
                    into[n] += weight * _value(a[n])
    return total


@kernel(reorder=True)
def add_combined(design: Columns, theta: Floats, factor: Singles, total: Singles) -> None:
    """total += factor x (theta . design)."""
    for column in range(len(design)):
        if theta[column] != 0:
            a, weight = design[column], np.float32(theta[column])
            for n in range(len(total)):
                total[n] += weight * _value(a[n]) * factor[n]


def dots(design: Columns, values: Floats, columns: Counts | None = None) -> Floats:
    """The dot product of `values` with each of these columns, or of all."""
    return _dots(design, np.arange(len(design)) if columns is None else columns, values)


@kernel(reorder=True)
def _dots(design: Columns, columns: Counts, values: Floats) -> Floats:
    totals = np.zeros(len(columns))
    for start in range(0, len(values), _LONG_BLOCK):
        b = values[start : start + _LONG_BLOCK]
        for number, column in enumerate(columns):
            a, total = design[column, start : start + _LONG_BLOCK], 0.0
            for n in range(len(b)):
                total += _value(a[n]) * b[n]
            totals[number] += total
    return totals


@kernel(reorder=True)
def gram(scores: Singles) -> Floats:
    """scores scores'."""
    size, n_rows = scores.shape
    products = np.zeros((size, size))
    for start in range(0, n_rows, _BLOCK):
        for i in range(size):
            a = scores[i, start : start + _BLOCK]
            for j in range(i + 1):
                b, total = scores[j, start : start + _BLOCK], np.float32(0.0)
                for n in range(len(a)):
                    total += a[n] * b[n]
                products[j, i] = products[i, j] = products[i, j] + total
    return products


def sketch(scores: Singles) -> Singles:
    """At most SKETCH_ROWS rows whose `gram` estimates that of all, without bias.

    This is CountSketch (Clarkson and Woodruff, 2013): each is a sum of rows with random signs.
    Unlike a sample it misses no outlying row, and a variance is within about 1%.
    """
    if scores.shape[1] <= SKETCH_ROWS:
        return scores.copy()
    bits = np.frombuffer(np.random.default_rng(0).bytes(scores.shape[1] // 8 + 1), np.uint8)
    return _fold(scores, np.unpackbits(bits))


@kernel(reorder=True)
def _fold(scores: Singles, flipped: NDArray[np.uint8]) -> Singles:
    sums = np.zeros((len(scores), SKETCH_ROWS), np.float32)
    for column in range(len(scores)):
        for start in range(0, scores.shape[1], SKETCH_ROWS):
            a, flips, into = (
                scores[column, start : start + SKETCH_ROWS],
                flipped[start:],
                sums[column],
            )
            for n in range(len(a)):
                into[n] += -a[n] if flips[n] else a[n]
    return sums


def warm_up_large() -> None:
    """Compile what only a design of many rows reaches."""
    design, row = np.empty((1, 1), np.uint16), np.ones((1, 1), np.float32)
    store(row, design)
    dots(design, combine(design, np.ones(1)))
    add_combined(design, np.ones(1), row[0], row[0])
    sketch(np.zeros((1, SKETCH_ROWS + 1), np.float32))
