"""The `shuffle` job."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from entempo_engine.analyses.shuffle import Copies
from entempo_engine.surrogates.draws import Draws, join
from entempo_engine.surrogates.shuffles.methods import (
    DEFAULT_METHOD,
    METHODS,
    check_gap,
    check_method,
)
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    EnsembleKind,
    Facts,
    Inputs,
    Outcome,
    Params,
)
from entempo_service.kinds.common import (
    LENGTH_HELP,
    Count,
    Length,
    Seed,
    SubsetParams,
    settled_seed,
)
from entempo_service.kinds.replicated import threads_for

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[*METHODS]

METHOD_HELP = " ".join(f"{name}: {m.question} Keeps {m.keeps}." for name, m in METHODS.items())
ShuffleWindow = Annotated[
    Length | None,
    Field(
        description=f"Events trade places only within windows of this length. {LENGTH_HELP} "
        "local_time_shuffle's default is a day, or a tenth of the time for data without days. "
        "burst_shuffle has none by default."
    ),
]


class ShuffleParams(Params):
    subset: SubsetParams = SubsetParams()
    method: MethodName = Field(DEFAULT_METHOD, description=METHOD_HELP)
    window: ShuffleWindow = None
    delta: Length | None = Field(
        None,
        description=f"For burst_shuffle, the longest gap within a burst. {LENGTH_HELP} "
        "Default: chosen from the events, as for motifs.",
    )
    replicates: Count = Field(1, description="How many independent shuffles to draw.")
    reach_duration: Length | None = Field(
        None,
        description=f"How long a path may take, for `reach`. {LENGTH_HELP} "
        "Default: a day if the data has a daily rhythm, or else a tenth of the time.",
    )
    seed: Seed | None = Field(None, description="Default: drawn at random, and recorded.")


# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR_REPLICATE = 1e-3
_SECONDS_FOR_EVENT = 4.3e-7
_BYTES_FOR_REPLICATE = 900
_BYTES_FOR_DRAWN_EVENT = 55
_BYTES_FOR_EVENT = 90


class ShuffleKind(EnsembleKind[ShuffleParams]):
    """Rearrange the events at random while keeping chosen features, and see what else is kept."""

    name = "shuffle"
    params = ShuffleParams

    def prepare(self, params: ShuffleParams, facts: Facts) -> ShuffleParams:
        check_method(params.method, params.window, facts.directed)
        check_gap(params.method, params.delta)
        return params.model_copy(update={"seed": settled_seed(params.seed)})

    def cost(self, params: ShuffleParams, facts: Facts) -> Cost:
        each = _SECONDS_FOR_REPLICATE + _SECONDS_FOR_EVENT * facts.events
        memory = params.replicates * (_BYTES_FOR_REPLICATE + _BYTES_FOR_DRAWN_EVENT * facts.events)
        return Cost(
            LEAST_SECONDS + (params.replicates + 1) * each,
            LEAST_BYTES + memory + _BYTES_FOR_EVENT * facts.events,
            params.replicates * facts.events,
        )

    def run(self, params: ShuffleParams, inputs: Inputs) -> Outcome:
        copies = _copies(params, inputs)
        return _outcome(params, copies, _draw(params, copies, inputs, range(params.replicates)))

    def run_share(self, params: ShuffleParams, inputs: Inputs, replicates: range) -> Draws:
        return _draw(params, _copies(params, inputs), inputs, replicates)

    def combine(self, params: ShuffleParams, inputs: Inputs, shares: Iterator[Any]) -> Outcome:
        return _outcome(params, _copies(params, inputs), join(shares))


def _copies(params: ShuffleParams, inputs: Inputs) -> Copies:
    subset = params.subset.to_engine(inputs)
    choices = params.method, params.window, params.delta, params.reach_duration
    return Copies.of(inputs.load_events(), subset, *choices)


def _draw(params: ShuffleParams, copies: Copies, inputs: Inputs, replicates: range) -> Draws:
    assert params.seed is not None
    threads = threads_for(len(copies.shuffle.events), inputs.threads)
    return copies.draw(params.seed, replicates, params.replicates, threads, inputs.progress)


def _outcome(params: ShuffleParams, copies: Copies, draws: Draws) -> Outcome:
    report = copies.report(draws)
    resolved = {name: report.summary.get(name) for name in ("window", "delta", "reach_duration")}
    return Outcome(report, params.model_copy(update=resolved))
