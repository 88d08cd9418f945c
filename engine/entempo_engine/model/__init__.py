"""A fitted model, and the saved fit that holds every model compared on one window."""

from dataclasses import dataclass
from typing import Any

from entempo_engine.blocks import Blocks
from entempo_engine.errors import InputError
from entempo_engine.events import Window
from entempo_engine.mark_layers.marks import Marks
from entempo_engine.model.follow_ups import FollowUps
from entempo_engine.reporting.report import Convergence, Estimate, Notice
from entempo_engine.saving import saveable
from entempo_engine.time_layers.rate import TimeRate


@saveable("model_spec")
@dataclass(frozen=True)
class ModelSpec:
    time: str
    marks: str
    excitation: str = "none"

    def __str__(self) -> str:
        return f"{self.time} x {self.marks} x {self.excitation}"

    @property
    def unexcited(self) -> "ModelSpec":
        return ModelSpec(self.time, self.marks)

    @property
    def null(self) -> "ModelSpec":
        """The structure-only model: the same marks at a constant rate."""
        return ModelSpec("poisson", self.marks)


@saveable("process")
@dataclass(frozen=True, eq=False)
class Process:
    """lambda_ij(t) = rate(t) marks_ij + follow-ups of earlier events: all that simulation needs.

    The marks are conditional exactly when the rate is per sender, and are not yet kappa-mixed.
    """

    rate: TimeRate
    marks: Marks
    follow_ups: FollowUps | None = None

    @property
    def branching(self) -> float:
        """The largest mean number of children per event. The process is stable below 1."""
        return self.rate.branching + (self.follow_ups.branching if self.follow_ups else 0.0)


@saveable("model")
@dataclass(frozen=True, eq=False)
class Model:
    """`kappa` mixes the marks after the split. `details` are the excitation's own findings."""

    spec: ModelSpec
    process: Process
    kappa: float
    n_params: int
    train_loglik: float
    test_loglik: float | None
    estimates: tuple[Estimate, ...] = ()
    notices: tuple[Notice, ...] = ()
    convergence: Convergence | None = None
    stable: bool = True
    details: Any = None


@saveable("fit")
@dataclass(frozen=True, eq=False)
class Fit:
    """`models` were asked for. `baselines` are their nulls and unexcited twins that were not."""

    window: Window
    blocks: Blocks
    models: tuple[Model, ...]
    baselines: tuple[Model, ...]
    featured: ModelSpec

    def model(self, spec: ModelSpec | None = None) -> Model:
        """The named model, or the featured one."""
        spec = spec or self.featured
        for model in self.models + self.baselines:
            if model.spec == spec:
                return model
        raise InputError(
            "unknown_model",
            f"This fit has no model {spec}. Choose a row of its `models` table, or fit again "
            "with that model as `featured`.",
        )
