"""The length of the day, or of another cycle, on a clock whose unit is unknown."""

import numpy as np
from scipy.optimize import minimize_scalar

from entempo_engine.events.activity import GUESSED_DAYS
from entempo_engine.events.calendar import WEEKDAYS
from entempo_engine.numerics.arrays import Floats

_BINS, _BAND = 2**14, 32
_FEWEST_CYCLES = 3
_PEAK = 25  # times its band's median, which noise alone passes once in 2 ** 25 frequencies
_MOST_IN_DAY, _TOLERANCE = 48, 0.15  # cycles


def strongest_cycle(time: Floats, tick: float) -> float | None:
    """From the highest peak that stands out of the periodogram of ascending times, if one does.

    Where that is a harmonic of the day or the week in a usual unit, it is that day.
    """
    time = np.unique(time) - time[0]
    width = np.ceil(time[-1] / _BINS / tick) * tick
    counts = np.bincount(((time + tick / 2) // width).astype(np.int64))
    if len(counts) < 4 * _BAND:
        return None
    span, counts = len(counts) * width, counts - counts.mean()
    power = np.abs(np.fft.rfft(counts)) ** 2
    bands = power[: len(power) // _BAND * _BAND].reshape(-1, _BAND)
    peaks = (bands * (bands > _PEAK * np.median(bands, axis=1, keepdims=True))).ravel()
    # A trend leaves high power too, but that falls from the lowest frequency on.
    peaks[1:] *= power[1 : len(peaks)] > power[: len(peaks) - 1]
    peaks[:_FEWEST_CYCLES] = 0
    if not peaks.any():
        return None
    turn, top = -2j * np.pi * np.arange(len(counts)) / len(counts), int(peaks.argmax())
    cycles = minimize_scalar(
        lambda k: -abs(np.sum(counts * np.exp(k * turn))), bounds=(top - 0.6, top + 0.6)
    ).x
    for day in (1000 * GUESSED_DAYS[0], *GUESSED_DAYS, 1.0):
        for repeats in span / day, span / (WEEKDAYS * day):
            off = abs(cycles - round(cycles / repeats) * repeats)
            if repeats > 1.5 and cycles * day / span <= _MOST_IN_DAY and off < _TOLERANCE:
                return day
    return float(span / cycles)
