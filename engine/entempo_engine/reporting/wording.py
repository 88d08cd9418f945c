"""Numbers, lengths and lists as they stand in a sentence."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Each unit, its seconds, and how many of it make it the one to use.
_UNITS = (
    ("year", 365.25 * 86400, 2),
    ("day", 86400, 1),
    ("hour", 3600, 1),
    ("minute", 60, 1),
    ("second", 1, 1),
    ("millisecond", 1e-3, 1),
    ("microsecond", 1e-6, 0),
)


def number(value: float, digits: int = 3) -> str:
    """To so many significant digits, but with every digit before the point.

    >>> number(12345.6), number(0.012345), number(2.0)
    ('12,346', '0.0123', '2')
    """
    rounded = float(f"{value:.{digits}g}")
    whole = 10 ** (digits - 1) <= abs(rounded) < 1e15
    return f"{value:,.0f}" if whole else f"{value:.{digits}g}"


def percent(share: float) -> str:
    """Never rounded to 0% or 100%.

    >>> percent(0.456), percent(0.0456), percent(0.9996), percent(1)
    ('46%', '4.6%', 'over 99.9%', '100%')
    """
    if 0.99 < share < 1:
        return "over 99.9%" if share > 0.999 else f"{share:.1%}"
    return "under 0.01%" if 0 < share < 1e-4 else f"{number(100 * share, 2)}%"


def count(amount: float, noun: str, plural: str = "", digits: int = 3) -> str:
    shown = number(amount, digits)
    return f"{shown} {noun if shown == '1' else plural or f'{noun}s'}"


def duration(seconds: float) -> str:
    """
    >>> duration(5400), duration(86400), duration(0.25)
    ('1.5 hours', '1 day', '250 milliseconds')
    """
    if not seconds:
        return "0 seconds"
    name, size = next((n, size) for n, size, least in _UNITS if abs(seconds) >= least * size)
    return count(seconds / size, name, digits=2)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def some(items: Sequence[str], most: int = 8) -> str:
    """The first few, and how many more there are."""
    return listed([*items[:most], *[f"{len(items) - most:,} more"] * (len(items) > most)])


def words(name: str) -> str:
    return name.replace("_", " ")


def model_name(model: Mapping[str, Any]) -> str:
    return "{time} x {marks} x {excitation}".format(**model)
