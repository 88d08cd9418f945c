"""What the jobs that simulate from a saved fit share."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import Field

from entempo_engine.analyses.predict import is_simulated
from entempo_engine.errors import InputError
from entempo_engine.events.window import most_simulated
from entempo_engine.models import ModelSpec
from entempo_engine.surrogates.simulation.backtest import MOST_REFITS, MOST_REFITTED_EVENTS
from entempo_service.kinds.base import Facts, Params
from entempo_service.kinds.common import ModelParams, Seed, settled_seed

_SECONDS_FOR_VOLUME, _SECONDS_FOR_COUNTED_EVENT = 0.05, 1e-7
_SECONDS_FOR_REFIT, _SECONDS_FOR_REFITTED_EVENT = 0.03, 1e-6
_SECONDS_TO_CHOOSE, _SECONDS_TO_RECALL = 4.5e-7, 2e-7
_EVENTS_AT_ONCE = 2 * 10**7
_USUAL_MOST_THREADS = min(os.cpu_count() or 1, 8)


class ReplicatedParams(Params):
    fit: str = Field(description="The id of a finished fit job.")
    model: ModelParams | None = Field(None, description="Default: the fit's featured model.")
    seed: Seed | None = Field(None, description="Default: drawn at random, and recorded.")

    @property
    def spec(self) -> ModelSpec | None:
        return self.model.to_engine() if self.model else None


R = TypeVar("R", bound=ReplicatedParams)


def fit_summary(facts: Facts) -> Mapping[str, Any]:
    assert facts.fit_summary is not None
    return facts.fit_summary


def simulated_test_events(fit: Mapping[str, Any]) -> float:
    """How many events one draw has between the split and `Window.simulated_end`."""
    span = fit["observed_span" if "observed_train_span" in fit else "span"]
    return min(training_rate(fit) * span - fit["train_events"], most_simulated(fit["events"]))


def training_rate(fit: Mapping[str, Any]) -> float:
    return fit["train_events"] / fit.get("observed_train_span", fit["train_span"])


def with_model_and_seed(params: R, facts: Facts) -> R:
    model = params.model or ModelParams(**fit_summary(facts)["featured"])
    check_model(model, facts)
    seed = settled_seed(params.seed)
    return params.model_copy(update={"model": model, "seed": seed})


def check_model(model: ModelParams, facts: Facts) -> None:
    """A fit holds its rows of `models`, and each one's null and unexcited twin."""
    rows = [ModelParams(**row).to_engine() for row in fit_summary(facts)["models"]]
    if not any(model.to_engine() in (row, row.null, row.unexcited) for row in rows):
        raise InputError(
            "unknown_model",
            f"The fit has no model {model.to_engine()}. Choose a row of its `models` table.",
        )


def choice_seconds(model: ModelSpec | None, drawn: float, past: float) -> float:
    """What motif excitation adds to a draw: it chooses pairs in turn, and goes over the past."""
    chooses = model is not None and model.excitation == "motifs"
    return chooses * (_SECONDS_TO_CHOOSE * drawn + _SECONDS_TO_RECALL * past)


def backtest_seconds(model: ModelSpec | None, events: int) -> float:
    """To forecast from earlier origins among so many events."""
    if not is_simulated(model):
        return _SECONDS_FOR_VOLUME + _SECONDS_FOR_COUNTED_EVENT * events
    refits = min(MOST_REFITS, MOST_REFITTED_EVENTS // events)
    return refits * (_SECONDS_FOR_REFIT + _SECONDS_FOR_REFITTED_EVENT * events)


def threads_for(events: float, available: int = _USUAL_MOST_THREADS) -> int:
    """Fewer threads for large replicates, since each thread holds one."""
    return min(available, max(2, int(_EVENTS_AT_ONCE / max(events, 1))))
