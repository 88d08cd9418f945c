"""The record of a fit's steps: what ran, with which settings, how it converged and how long."""

import time
from dataclasses import dataclass

import pyarrow as pa

from entempo_engine.reporting.report import Convergence, table_of_rows

_STEP_COLUMNS = ("step", "stage", "name", "settings", "iterations", "converged", "seconds")


@dataclass(frozen=True)
class _Step:
    stage: str
    name: str
    convergence: Convergence
    seconds: float


class StepLog:
    def __init__(self) -> None:
        self._steps: list[_Step] = []
        self._since = time.perf_counter()

    def done(self, stage: str, name: str, convergence: Convergence) -> None:
        """Record a step that began when the one before it ended."""
        now = time.perf_counter()
        self._steps.append(_Step(stage, name, convergence, now - self._since))
        self._since = now

    def tables(self) -> dict[str, pa.Table]:
        steps, traces = [], []
        for number, step in enumerate(self._steps, 1):
            how = step.convergence
            settings = ", ".join(f"{key}={_short(value)}" for key, value in how.settings.items())
            cells = (number, step.stage, step.name, settings, how.iterations, how.converged)
            steps.append(dict(zip(_STEP_COLUMNS, (*cells, step.seconds), strict=True)))
            shared = {"step": number, "name": step.name, "measure": how.measure}
            traces += [shared | {"iteration": k, "value": v} for k, v in enumerate(how.trace, 1)]
        return {
            "steps": table_of_rows(_STEP_COLUMNS, steps),
            "traces": table_of_rows(("step", "name", "measure", "iteration", "value"), traces),
        }


def _short(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
