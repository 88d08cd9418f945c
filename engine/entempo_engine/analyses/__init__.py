"""One folder for each kind of job, under its name.

The list of them is in the package's `__init__.pyi`, which also gives each its public function.
This module reads that list without importing any, so that the command line starts quickly.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from entempo_engine.analyses.declaration import Analysis

_FOLDER = Path(__file__).parent
_LISTED = (_FOLDER.parent / "__init__.pyi").read_text(encoding="utf-8")
_FUNCTIONS = dict(re.findall(r"^from \.analyses\.(\w+) import (\w+)", _LISTED, re.MULTILINE))

KINDS = tuple(_FUNCTIONS)


def load(kind: str) -> "Analysis":
    return getattr(import_module(f"{__name__}.{kind}"), _FUNCTIONS[kind]).analysis


def description(kind: str) -> str:
    """The first line of its folder's docstring."""
    with (_FOLDER / kind / "__init__.py").open(encoding="utf-8") as source:
        return source.readline().strip('"\n')
