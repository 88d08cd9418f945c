"""A fit together with its report."""

from dataclasses import dataclass

from entempo_engine.models import Fit
from entempo_engine.reporting.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Report, Fit):
    """The result of `compare_models`. It goes wherever a fit does.

    >>> import entempo_engine as en
    >>> fit = en.compare_models(en.example_events(days=7), excitations=["none"])
    >>> fit.summary["nodes"], len(fit.to_pandas("models"))
    (60, 25)
    """

    @property
    def fit(self) -> Fit:
        """The models alone, without the tables."""
        return Fit(self.window, self.blocks, self.models, self.baselines, self.featured)
