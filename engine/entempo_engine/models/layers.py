"""The fitted time and mark layers of one window: the parts that every model is built from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from entempo_engine.blocks import Blocks, find_blocks
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from entempo_engine.mark_layers.marks import MarkFit, Marks
from entempo_engine.models import Model, ModelSpec, Process
from entempo_engine.models.kappa import SMALL_KAPPA, validated_kappas
from entempo_engine.models.scoring import Scorer
from entempo_engine.models.validation import Validation
from entempo_engine.progress import SILENT, Progress
from entempo_engine.time_layers.rate import TimeFit


@dataclass(frozen=True, eq=False)
class LayerFits:
    """`time` always holds `poisson`, and both hold every layer that a requested model names.

    `kappa` is one number, or "auto" for one that is validated for each mark layer and form.
    `blocks_of` finds blocks in fewer events the way `blocks` were found, for validation.
    """

    window: Window
    blocks: Blocks
    time: dict[str, TimeFit]
    marks: dict[str, MarkFit]
    kappa: float | Literal["auto"]
    blocks_of: Callable[[Events], Blocks] = find_blocks
    progress: Progress = SILENT
    _forms: dict[tuple[str, bool, bool], Marks] = field(default_factory=dict, init=False)

    @cached_property
    def validation(self) -> Validation:
        return Validation(self.window.training.events, self.blocks, self.blocks_of)

    @cached_property
    def validated_kappas(self) -> dict[tuple[str, bool], float] | None:
        return validated_kappas(self.validation, list(self.marks), self.progress)

    @cached_property
    def train(self) -> Scorer:
        return Scorer(self.window.training.events, 0.0, self.window.split)

    @cached_property
    def test(self) -> Scorer | None:
        window = self.window
        return Scorer(window.events, window.split, window.end) if window.n_test else None

    def form(self, marks: str, conditional: bool, mixed: bool = False) -> Marks:
        """A mark layer's joint or conditional form, plain or as it is after the split."""
        if (key := (marks, conditional, mixed)) not in self._forms:
            if mixed:
                self._forms[key] = self.form(marks, conditional).mixed(
                    self.kappa_of(marks, conditional)
                )
            else:
                joint = self.marks[marks].marks
                self._forms[key] = joint.conditional() if conditional else joint
        return self._forms[key]

    def kappa_of(self, marks: str, conditional: bool) -> float:
        if self.kappa != "auto":
            return self.kappa
        return self.validated_kappas[marks, conditional] if self.validated_kappas else SMALL_KAPPA

    def test_loglik(self, process: Process, marks: str) -> float | None:
        """The test log-likelihood of a process with that layer's marks, mixed by kappa."""
        mixed = self.form(marks, process.rate.per_sender, mixed=True)
        return self.test.loglik(replace(process, marks=mixed)) if self.test else None

    def model(self, time: str, marks: str) -> Model:
        """The factorised model, whose log-likelihood is the time part plus the mark part."""
        timing, marking = self.time[time], self.marks[marks]
        conditional = timing.rate.per_sender
        process = Process(timing.rate, self.form(marks, conditional))
        mark_params = marking.n_params_conditional if conditional else marking.n_params
        return Model(
            ModelSpec(time, marks),
            process,
            self.kappa_of(marks, conditional),
            n_params=timing.n_params + mark_params,
            train_loglik=self.train.loglik(process),
            test_loglik=self.test_loglik(process, marks),
        )
