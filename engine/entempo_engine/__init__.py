"""Temporal network models, without a server. Everything that an analysis needs is here.

>>> import entempo_engine as en
>>> fit = en.compare_models(en.example_events(days=7), excitations=["reply"])
>>> len(en.predict(fit, horizon="1d", top=3).to_pandas("pairs"))
3
"""

import lazy_loader

# The names in __init__.pyi load at first use, so that the command line starts without numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
