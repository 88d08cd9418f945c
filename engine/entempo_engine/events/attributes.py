"""A value for each node, as users give it: a dict or a pandas Series of anything."""

from collections.abc import Iterable, Mapping
from typing import Any

from entempo_engine.errors import InputError
from entempo_engine.events import Events, clean_label
from entempo_engine.events.spelling import as_node
from entempo_engine.values import is_missing

MAX_LABEL_LENGTH = 1000


def listed(names: Any) -> list[Any]:
    """From any collection, or from one name alone, which is not a list of its letters."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def named_nodes(names: Iterable[Any], events: Events | None) -> list[str]:
    """Each name as a label, also where an address or a telephone number is spelled otherwise."""
    if cleaned := [clean_label(name) for name in names]:
        nodes = set(() if events is None else events.labels)
        cleaned = [as_node(name, nodes) for name in cleaned]
    return cleaned


def cleaned_values(labels: Mapping[Any, Any], events: Events | None = None) -> dict[str, str]:
    """Labels as text. None, NaN and blank text are no label."""
    if not hasattr(labels, "items") or hasattr(labels, "columns"):
        raise InputError(
            "bad_attribute",
            f"An attribute is a dict or a Series from node to value, not a {type(labels).__name__}."
            " For one in a file, give read_attributes(path).columns[name].",
        )
    given: dict[str, str] = {}
    nodes = named_nodes((key for key, _ in labels.items()), events)
    for node, (_, value) in zip(nodes, labels.items(), strict=True):
        name = clean_label(value)
        if is_missing(value) or not name:
            continue
        if len(name) > MAX_LABEL_LENGTH:
            message = f"The label of node {node!r} has more than {MAX_LABEL_LENGTH:,} characters."
            raise InputError("too_large", message, limit=MAX_LABEL_LENGTH)
        if given.setdefault(node, name) != name:
            raise InputError(
                "conflicting_block_labels",
                f"Node {node!r} is labelled both {given[node]!r} and {name!r}. Keep one label.",
            )
    return given
