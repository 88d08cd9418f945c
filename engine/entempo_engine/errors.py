"""The error for anything that the user can mend, and checks that several settings share."""

from collections.abc import Mapping
from inspect import signature
from numbers import Real
from typing import Any, TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and the way out.

    >>> import entempo_engine as en
    >>> try:
    ...     en.compare_models(en.example_events(days=2), time_layers=["weibull"])
    ... except en.InputError as error:
    ...     print(error.code)
    bad_model
    """

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details


def from_dict(kind: type[T], given: Any, setting: str) -> T:
    """A setting that the API takes as an object."""
    keys = signature(kind)
    try:
        keys.bind(**given)
    except TypeError as error:
        cause = error if isinstance(given, Mapping) else f"got a {type(given).__name__}"
        message = f"`{setting}` is a dict with keys among {', '.join(keys.parameters)}: {cause}."
        raise InputError(f"bad_{setting}", message) from None
    return kind(**given)


def as_count(value: Any, name: str, code: str) -> int:
    """1e4 counts as whole."""
    if not isinstance(value, Real) or value < 1 or value % 1 != 0:
        raise InputError(code, f"`{name}` is a whole number from 1, not {value!r}.")
    return int(float(value))
