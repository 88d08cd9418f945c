"""The types of settings, with their limits, and the one validation that every door shares.

A type says to a type checker what a notebook may pass. It is validated as the JSON that
`values.plain` makes of that, which is also what the API takes.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from functools import cache
from textwrap import fill
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    ValidationError,
)

from entempo_engine.errors import InputError
from entempo_engine.values import plain

SEEDS = 2**53  # JSON readers keep integers exact below this
LENGTH_HELP = "A number in the data's time unit (seconds for dates), or text such as 90s, 2h or 7d."
UNKNOWN_PARAMETER = "unknown parameter"

_SHOWN_ERRORS = 10
_UNION_MEMBER = re.compile(r"(constrained-)?(str|int|float|bool)|[a-z-]+\[.*\]")


class Spelled(str):
    """A length of time as text, until the data's unit is known."""


class AttributeName(str):
    """The name of a node attribute, until its values are looked up."""


class ValuesWanted(dict[str, list[Any]]):
    """Some values of each named node attribute. `columns` has the attributes, once looked up."""

    columns: Mapping[str, Any] | None = None

    def looked_up(self, find: Callable[[str], Any]) -> "ValuesWanted":
        found = ValuesWanted(self)
        found.columns = {name: find(name) for name in self}
        return found


def as_json(form: Any) -> GetPydanticSchema:
    """Marks a type as validated, and described in schemas, like `form`."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(form))


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    return as_json(Literal[*names])


def described(choices: Mapping[str, str | None]) -> Any:
    """Help for a choice, in the form by which the page finds the text of the chosen one."""
    return Field(description=" ".join(f"{name}: {text}" for name, text in choices.items()))


_SPELLED = Annotated[str, Field(max_length=64, examples=["2h"]), AfterValidator(Spelled)]
_LABEL = str | int

Count = Annotated[int, Field(ge=1, lt=2**31)]
Seed = Annotated[int, Field(ge=0, lt=SEEDS)]
Length = Annotated[float | str | timedelta, as_json(Annotated[float, Field(gt=0)] | _SPELLED)]
Gap = Annotated[float | str | timedelta, as_json(Annotated[float, Field(ge=0)] | _SPELLED)]
Instant = Annotated[Any, as_json(int | float | Annotated[str, Field(max_length=64)])]
Nodes = Annotated[Any, as_json(list[_LABEL])]
Attribute = Annotated[
    Any, as_json(dict[str, _LABEL] | Annotated[str, AfterValidator(AttributeName)])
]
Names = Annotated[Any, as_json(Annotated[list[_LABEL], Field(min_length=1)])]
Having = Annotated[
    Any,
    as_json(Annotated[dict[str, list[_LABEL]], Field(max_length=32), AfterValidator(ValuesWanted)]),
]


def mistakes(error: ValidationError, skipped: int = 0) -> dict[str, str]:
    """By the setting's path as the user wrote it, less its first `skipped` steps."""
    causes: dict[str, list[str]] = {}
    for item in error.errors(include_input=False)[:_SHOWN_ERRORS]:
        path, cause = list(map(str, item["loc"][skipped:])), UNKNOWN_PARAMETER
        if item["type"] != "extra_forbidden":
            path = [step for step in path if not _UNION_MEMBER.fullmatch(step)]
            cause = item["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
        causes.setdefault(".".join(path), []).append(cause[0].lower() + cause[1:])
    return {path: ", or ".join(dict.fromkeys(found)) for path, found in causes.items()}


def _fail_fast(schema: Any) -> None:
    """Stop at a list's first mistake: an error for each item takes a thousand times its size."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "dict"):
            schema["fail_fast"] = True
        schema = [part for name, part in schema.items() if name not in ("default", "metadata")]
    for part in schema if isinstance(schema, list | tuple) else ():
        _fail_fast(part)


class Validated(BaseModel):
    """Settings that are valid. Making any others raises an InputError that names them."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    def __init__(self, **given: Any) -> None:
        self.__setstate__(self.of(given).__getstate__())

    # Or pydantic would call it for a nested group too, and lose the paths of its mistakes.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def of(cls, given: Any) -> Self:
        if isinstance(given, cls):
            return given
        try:
            values = plain({} if given is None else given, cls.json_schema())
            return cls.model_validate(values, strict=True)
        except ValidationError as error:
            found = {path or cls.__name__.lower(): text for path, text in mistakes(error).items()}
            errors = [{"parameter": path, "message": text} for path, text in found.items()]
            message = " ".join(f"{path}: {text}." for path, text in found.items())
            raise InputError("invalid_parameters", message, errors=errors) from None

    @classmethod
    @cache
    def json_schema(cls) -> dict[str, Any]:
        return cls.model_json_schema()

    @classmethod
    def explained(cls) -> str:
        """A paragraph for each setting, for `help`."""
        return "\n".join(explanation(name, f.description) for name, f in cls.model_fields.items())

    def __repr_args__(self) -> Iterable[tuple[str, Any]]:
        return [(k, v) for k, v in self if v != type(self).model_fields[k].default]

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        _fail_fast(schema := handler(source))
        return schema


def explanation(name: str, text: str | None) -> str:
    return fill(f"{name}: {text}", 92, initial_indent="    ", subsequent_indent="        ")
