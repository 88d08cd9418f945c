"""A fitted model, and the saved fit that holds every model compared on one window."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from entempo_engine.blocks import Blocks
from entempo_engine.errors import InputError
from entempo_engine.events.window import Window
from entempo_engine.mark_layers.marks import Marks
from entempo_engine.models.choice import Choice
from entempo_engine.models.decay_grid import SumExpRate
from entempo_engine.reporting.report import Convergence, Estimate, Notice
from entempo_engine.reporting.text import facts, text_table
from entempo_engine.time_layers.rate import TimeRate
from entempo_engine.values import in_order


@dataclass(frozen=True)
class ModelSpec:
    """A model's name. Wherever one is asked for, text or a dict will do as well.

    >>> ModelSpec.of("hawkes,block,reply")
    ModelSpec(time='hawkes', marks='block', excitation='reply')
    """

    time: str
    marks: str
    excitation: str = "none"

    @classmethod
    def of(cls, name: "ModelName") -> "ModelSpec":
        if isinstance(name, ModelSpec):
            return name
        try:
            return cls(*in_order(name)) if isinstance(name, str) else cls(**name)
        except TypeError:
            message = f"{name!r} is no model. Write it as hawkes,block,reply."
            raise InputError("bad_model", message) from None

    def __str__(self) -> str:
        return f"{self.time} x {self.marks} x {self.excitation}"

    @property
    def unexcited(self) -> "ModelSpec":
        return ModelSpec(self.time, self.marks)

    @property
    def null(self) -> "ModelSpec":
        """The null model: the same marks at a constant rate."""
        return ModelSpec("poisson", self.marks)


ModelName = ModelSpec | Mapping[str, str] | str


@dataclass(frozen=True)
class Replies:
    """An event i -> j has Poisson(rho) replies j -> i, each after an Exp(beta) delay."""

    rho: float
    beta: float


@dataclass(frozen=True, eq=False, repr=False)
class Process:
    """lambda_ij(t) = rate(t) marks_ij + replies to earlier events: all that simulation needs.

    The marks are conditional exactly when the rate is per sender, and are not yet kappa-mixed.
    """

    rate: TimeRate
    marks: Marks
    replies: Replies | None = None

    @property
    def branching(self) -> float:
        """The branching ratio: the largest mean number of children per event. Stable below 1."""
        return self.rate.branching + (self.replies.rho if self.replies else 0.0)


@dataclass(frozen=True, eq=False, repr=False)
class ChoiceProcess:
    """lambda_ij(t) = rate(t) pi_ij(t), where the pair probabilities pi depend on the history.

    The marks are joint. Under a per-sender rate, pi is conditional on the sender.
    """

    rate: TimeRate | SumExpRate
    marks: Marks
    choice: Choice

    @property
    def branching(self) -> float:
        """The rate's branching ratio: the choice of pairs cannot change the number of events."""
        return self.rate.branching


AnyProcess = Process | ChoiceProcess


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted model. After the split, `later` replaces the process and `kappa` mixes its marks.

    `details` holds the estimates that are particular to its excitation.
    """

    spec: ModelSpec
    process: AnyProcess
    kappa: float
    n_params: int
    train_loglik: float
    test_loglik: float | None
    estimates: tuple[Estimate, ...] = ()
    notices: tuple[Notice, ...] = ()
    convergence: Convergence | None = None
    stable: bool = True
    details: Any = None
    later: ChoiceProcess | None = None

    def __repr__(self) -> str:
        scores = {"n_params": self.n_params, "train_loglik": self.train_loglik}
        title = f"Model {self.spec}: {facts(scores | {'test_loglik': self.test_loglik})}"
        rows = [asdict(estimate) for estimate in self.estimates]
        return f"{title}\n\n{text_table(rows, rows[0])}" if rows else title

    @property
    def refit_notices(self) -> list[Notice]:
        """A notice if the model had to be refitted, and so differs from the stored one."""
        return [notice for notice in self.notices if notice.code == "refitted"]

    @property
    def after_split(self) -> AnyProcess:
        """The process that forecasts and test scores use."""
        process = self.later or self.process
        return replace(process, marks=process.marks.mixed(self.kappa))


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """`models` were requested. `baselines` adds their null and unexcited versions."""

    window: Window
    blocks: Blocks
    models: tuple[Model, ...]
    baselines: tuple[Model, ...]
    featured: ModelSpec

    def __repr__(self) -> str:
        return (
            f"<Fit: {len(self.models)} models of {self.window.events}, featuring {self.featured}>"
        )

    def describe(self) -> dict[str, Any]:
        """The part of its summary that later analyses are planned by."""
        window, events = self.window, self.window.events
        return {
            "events": len(events),
            "nodes": events.n_nodes,
            **events.design(window.end),
            "train_events": window.n_train,
            "test_events": window.n_test,
            "train_span": window.split,
            "observed_train_span": events.periods.exposure(0.0, window.split),
            "span": window.end,
            "featured": asdict(self.featured),
            "models": [asdict(model.spec) for model in self.models],
        }

    def model(self, name: ModelName | None = None) -> Model:
        """The named model, or the featured one."""
        spec = self.featured if name is None else ModelSpec.of(name)
        for model in self.models + self.baselines:
            if model.spec == spec:
                return model
        raise InputError(
            "unknown_model",
            f"This fit has no model {spec}. Choose a row of its `models` table, or fit again "
            "with that model as `featured`.",
        )
