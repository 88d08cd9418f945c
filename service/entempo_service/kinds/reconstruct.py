"""The job that recovers hidden ties."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from entempo_engine.analyses.reconstruct import (
    DEFAULT_CALIBRATION,
    DEFAULT_PRIOR,
    DEFAULT_PROCESS,
    DEFAULT_THRESHOLD,
    check_choices,
    reconstruct,
)
from entempo_engine.analyses.reconstruct.network import MAX_EDGES
from entempo_engine.analyses.reconstruct.tables import LEAST_CANDIDATES
from entempo_engine.models.ties.calibration import CALIBRATIONS
from entempo_engine.models.ties.known import MOST_SCORED
from entempo_engine.models.ties.priors import PRIORS
from entempo_engine.models.ties.priors.neighbourhood import NEIGHBOURHOOD
from entempo_engine.models.ties.processes import PROCESSES
from entempo_engine.models.ties.silent import silent_pairs_held
from entempo_engine.reading.pair_lists import MAX_BYTES, pairs_in, survey_in
from entempo_service.kinds.base import (
    LEAST_BYTES,
    LEAST_SECONDS,
    Cost,
    Facts,
    Inputs,
    Kind,
    Outcome,
    Params,
)
from entempo_service.kinds.common import (
    Blocks,
    Label,
    Resolution,
    Seed,
    SubsetParams,
    block_labels,
    check_attribute,
)

if TYPE_CHECKING:
    PriorName = str
    ProcessName = str
    CalibrationName = str
else:
    PriorName = Literal[*PRIORS]
    ProcessName = Literal[*PROCESSES]
    CalibrationName = Literal[*CALIBRATIONS]

NodePair = Annotated[list[Label], Field(min_length=2, max_length=2)]
NodePairs = list[NodePair] | Annotated[str, Field(max_length=MAX_BYTES)] | None
_AS_TEXT = "A list of [node, node], or the text of a file."

# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_BY_PROCESS = {
    "poisson": (0.02, 7e-7),
    "negative_binomial": (0.3, 1.5e-6),
    "hawkes": (0.2, 9e-6),
}
_SECONDS_FOR_LOUVAIN = 1e-6  # for each pair
_SECONDS_IN_GRAPHML = 3e-5  # for each node and edge
_SECONDS_TO_SOLVE = 3e-8  # for each node and pair
_SECONDS_TO_WALK = 1.5e-6  # for each pair
_SECONDS_IF_LISTED = 1.3e-6  # for each pair that is held though it may never have met
_BYTES_IF_LISTED = 250
_BYTES_PER_EVENT = 100
_BYTES_PER_PAIR = 150
_BYTES_IN_GRAPHML = 1500


class ReconstructParams(Params):
    subset: SubsetParams = SubsetParams()
    prior: PriorName = Field(
        DEFAULT_PRIOR,
        description=" ".join(f"{name}: {prior.description}" for name, prior in PRIORS.items()),
    )
    process: ProcessName = Field(
        DEFAULT_PROCESS,
        description=" ".join(f"{name}: {process.__doc__}" for name, process in PROCESSES.items()),
    )
    calibration: CalibrationName = Field(
        DEFAULT_CALIBRATION,
        description=" ".join(f"{name}: {text}" for name, text in CALIBRATIONS.items()),
    )
    blocks: Blocks = None
    resolution: Resolution = 1.0
    threshold: float = Field(
        DEFAULT_THRESHOLD,
        gt=0,
        lt=1,
        description="The GraphML file holds the pairs more probable than this.",
    )
    known_ties: NodePairs = Field(
        None,
        description="Pairs known to be tied. They score the result, and only a calibration on a "
        f"survey learns from them. {_AS_TEXT} A third column may say 1 for a tie and 0 for none.",
    )
    known_non_ties: NodePairs = Field(
        None, description=f"Default: all other pairs of the nodes that known_ties names. {_AS_TEXT}"
    )
    pairs: NodePairs = Field(None, description=f"Any pairs, for the table asked. {_AS_TEXT}")
    seed: Seed = Field(0, description="Seeds Louvain, the samples of pairs, and the checks.")

    def with_lists(self) -> "ReconstructParams":
        """With the text of any file read."""
        given = {"known_non_ties": self.known_non_ties, "pairs": self.pairs}
        lists: dict[str, Any] = {
            k: pairs_in(v) if isinstance(v, str) else v for k, v in given.items()
        }
        if isinstance(self.known_ties, str):
            lists["known_ties"], denied = survey_in(self.known_ties)
            if denied:
                lists["known_non_ties"] = [*(lists["known_non_ties"] or ()), *denied]
        return self.model_copy(update=lists)


class ReconstructKind(Kind[ReconstructParams]):
    """Recover the hidden network of ties behind the events, with a probability for every pair."""

    name = "reconstruct"
    params = ReconstructParams

    def prepare(self, params: ReconstructParams, facts: Facts) -> ReconstructParams:
        models = params.prior, params.process, params.calibration
        check_choices(*models, params.blocks, params.known_ties, params.known_non_ties)
        check_attribute(params.blocks, facts)
        return params.with_lists()

    def cost(self, params: ReconstructParams, facts: Facts) -> Cost:
        events = min(facts.events, params.subset.max_events or facts.events)
        pairs, nodes = min(facts.pairs, events), min(facts.nodes, 2 * events)
        fixed, per_event = _SECONDS_BY_PROCESS[params.process]
        seconds = fixed + per_event * events
        if PRIORS[params.prior].uses_blocks:
            seconds *= 1.5
        if PRIORS[params.prior].uses_blocks and params.blocks is None:
            seconds += _SECONDS_FOR_LOUVAIN * pairs
        above = pairs / (3 if params.calibration == "none" else 10)
        in_graphml = min(above, MAX_EDGES) + min(nodes, MAX_EDGES)
        listed = len(params.pairs or ()) + _scored_pairs(params, nodes)
        if params.prior == NEIGHBOURHOOD.name:
            listed += silent_pairs_held(nodes * (nodes - 1) // 2 - pairs, nodes)
            seconds += min(_SECONDS_TO_SOLVE * nodes * pairs, 0.8 + _SECONDS_TO_WALK * pairs)
        memory = _BYTES_PER_EVENT * events + _BYTES_PER_PAIR * pairs + _BYTES_IF_LISTED * listed
        return Cost(
            LEAST_SECONDS
            + seconds
            + _SECONDS_IF_LISTED * listed
            + _SECONDS_IN_GRAPHML * in_graphml,
            LEAST_BYTES + memory + _BYTES_IN_GRAPHML * in_graphml,
            max(pairs, nodes, min(LEAST_CANDIDATES, nodes**2 // 2), len(params.pairs or ())),
        )

    def run(self, params: ReconstructParams, inputs: Inputs) -> Outcome:
        result = reconstruct(
            inputs.load_events(),
            subset=params.subset.to_engine(inputs),
            blocks=block_labels(params.blocks, inputs),
            earlier_blocks=inputs.load_earlier_blocks(),
            progress=inputs.progress.part(0, 0.8),
            **params.model_dump(exclude={"subset", "blocks"}),
        )
        return Outcome(result.report(progress=inputs.progress.part(0.8, 1)), params)


def _scored_pairs(params: ReconstructParams, nodes: int) -> int:
    ties = params.known_ties or ()
    if params.known_non_ties is not None:
        return len(ties) + len(params.known_non_ties)
    named = min(len({node for pair in ties for node in pair}), nodes)
    return min(named * (named - 1) // 2, MOST_SCORED)
