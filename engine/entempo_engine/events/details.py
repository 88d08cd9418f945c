"""What a log may record of each event beside who, whom and when: duration, type and weight."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from entempo_engine.numerics.arrays import Flags, Floats, Ids, Labels

COLUMNS = ("duration", "type", "weight")
_BETWEEN_TYPES = re.compile(r"\s*[,;|\n\x1f]\s*(?![^()]{0,200}\))")


def types_in(cell: str) -> list[str]:
    """The types that a cell lists. A comma inside brackets is part of a name."""
    return list(dict.fromkeys(filter(None, _BETWEEN_TYPES.split(cell.strip()))))


@dataclass(frozen=True, eq=False)
class Details:
    """Columns with one value for each event. One that the log lacks is None.

    A `duration` is in the clock's unit. It and the `weight` are NaN where unknown. Event k has the
    types that the text type_labels[type[k]] lists: none, one or several. Contacts that were joined
    from a sensor's rows last a whole number of its `slot`.
    """

    duration: Floats | None = None
    type: Ids | None = None
    weight: Floats | None = None
    type_labels: Labels = field(default_factory=lambda: np.array([""], object))
    slot: float | None = None

    @classmethod
    def concatenated(cls, parts: Sequence["Details"], sizes: Sequence[int]) -> "Details":
        """Where a part lacks a column that another has, its values are unknown."""
        labels = np.unique(
            np.concatenate([["", *part.type_labels] for part in parts]).astype(object)
        )
        columns: dict[str, Any] = {}
        for name in {name for part in parts for name in part.columns}:
            unknown = np.int32(0) if name == "type" else np.nan
            each = (part.coded_by(labels).columns.get(name, unknown) for part in parts)
            columns[name] = np.concatenate(list(map(np.broadcast_to, each, sizes)))
        return cls(**columns, type_labels=labels, slot=parts[0].slot)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return {name: values for name in COLUMNS if (values := getattr(self, name)) is not None}

    def __bool__(self) -> bool:
        return bool(self.columns)

    def __getitem__(self, which: Any) -> "Details":
        taken: dict[str, Any] = {name: values[which] for name, values in self.columns.items()}
        return replace(self, **taken) if taken else self

    @cached_property
    def type_names(self) -> list[str]:
        """Every type that some event has, sorted."""
        used = () if self.type is None else self.type_labels[np.bincount(self.type).nonzero()]
        return sorted({name for label in used for name in types_in(label)})

    def has_type(self, names: Collection[str]) -> Flags:
        """Whether each event has any of these types. The log must have types."""
        wanted = set(names)
        return np.array([not wanted.isdisjoint(types_in(x)) for x in self.type_labels])[self.type]

    def coded_by(self, labels: Labels) -> "Details":
        """With the types as positions in other labels, which are sorted and hold these."""
        if self.type is None:
            return self
        position = np.searchsorted(labels, self.type_labels).astype(np.int32)
        return replace(self, type=position[self.type], type_labels=labels)

    def to_arrow(self) -> dict[str, pa.Array]:
        """Null where a value is unknown."""
        columns = {name: pa.array(x, from_pandas=True) for name, x in self.columns.items()}
        if self.type is not None:
            coded = columns["type"].dictionary_encode()
            labels = [label or None for label in self.type_labels[coded.dictionary.to_numpy()]]
            columns["type"] = pa.array(labels, pa.large_string()).take(coded.indices)
        return columns


NO_DETAILS = Details()
