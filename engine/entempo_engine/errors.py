"""The error for anything that the user can mend."""

from typing import Any


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and the way out.

    >>> import entempo_engine as en
    >>> try:
    ...     en.compare_models(en.example_events(days=2), time_layers=["weibull"])
    ... except en.InputError as error:
    ...     print(error.code)
    invalid_parameters
    """

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details
