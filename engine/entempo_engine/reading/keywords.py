"""Makes the fields of a dataclass of options the keywords of a public function."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from functools import wraps
from typing import Any, TypeVar, get_args

from entempo_engine.errors import InputError
from entempo_engine.reporting.status import shows_progress
from entempo_engine.settings import explanation
from entempo_engine.values import plain

R = TypeVar("R")

_OWN = {
    "events": "What `read_events` or `append_events` gave.",
    "data": "A file's path, a DataFrame or an Arrow table.",
    "progress": "Where to report steps. By default, long work shows them on standard error.",
    "limits": "How large a file may be.",
}


def with_options(
    options: Any, but: Collection[str] = ()
) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """For a function that ends in `**options`, which it gets with their types checked."""
    declared = {option.name: option for option in fields(options) if option.name not in but}

    def decorate(work: Callable[..., R]) -> Callable[..., R]:
        *own, _ = inspect.signature(work).parameters.values()

        @wraps(work)
        def public(*args: Any, **given: Any) -> R:
            for name in given.keys() - {parameter.name for parameter in own}:
                if name not in declared:
                    known = ", ".join(declared)
                    raise InputError(
                        "bad_option", f"{name} is not an option here. These are: {known}."
                    )
                given[name] = _checked(declared[name], given[name])
            return work(*args, **given)

        keyword = inspect.Parameter.KEYWORD_ONLY
        every = [p.replace(annotation=p.empty) for p in own]
        every += [inspect.Parameter(o.name, keyword, default=o.default) for o in declared.values()]
        texts = _OWN | {name: option.metadata["help"] for name, option in declared.items()}
        entries = "\n".join(explanation(p.name, texts[p.name]) for p in every)
        text, _, example = (inspect.getdoc(work) or "").partition(">>>")
        public.__doc__ = f"{text}Parameters:\n{entries}\n\n>>>{example}"
        public.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        return shows_progress(public)

    return decorate


def _checked(option: Field[Any], value: Any) -> Any:
    """A number, a date or a length of time is taken as its text."""
    kind: Any = (get_args(option.type) or [option.type])[0]
    if value is None:
        return option.default
    value = plain(value, {"type": "array"} if kind == list[str] else None)
    if kind is str and type(value) in (str, int, float):
        return str(value)
    if kind == list[str] and isinstance(value, list) and all(type(x) is str for x in value):
        return value
    if type(value) is kind:
        return value
    wanted = {bool: "True or False", int: "a whole number"}.get(kind, "text")
    raise InputError("bad_option", f"{option.name} must be {wanted}, and not {value!r:.60}.")
