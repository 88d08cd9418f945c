"""The engine's compiled functions."""

import importlib
import pkgutil

from numba.core.dispatcher import Dispatcher

import entempo_engine


def all_kernels():
    names = (
        found.name for found in pkgutil.walk_packages(entempo_engine.__path__, "entempo_engine.")
    )
    members = (member for name in names for member in vars(importlib.import_module(name)).values())
    return {member for member in members if isinstance(member, Dispatcher)}
