"""The job that recovers hidden ties."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from entempo_engine.errors import InputError
from entempo_engine.latent.network import MAX_EDGES
from entempo_engine.latent.priors import PRIORS
from entempo_engine.latent.processes import PROCESSES
from entempo_engine.latent.reconstruction import (
    DEFAULT_PRIOR,
    DEFAULT_PROCESS,
    DEFAULT_THRESHOLD,
    check_choices,
    reconstruct,
)
from entempo_engine.latent.scoring import Known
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
else:
    PriorName = Literal[*PRIORS]
    ProcessName = Literal[*PROCESSES]

NodePair = Annotated[list[Label], Field(min_length=2, max_length=2)]

# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_BY_PROCESS = {
    "poisson": (0.02, 7e-7),
    "negative_binomial": (0.3, 1.5e-6),
    "hawkes": (0.2, 6e-6),
}
_SECONDS_FOR_LOUVAIN = 1e-6  # for each pair
_SECONDS_IN_GRAPHML = 3e-5  # for each node and edge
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
    blocks: Blocks = None
    resolution: Resolution = 1.0
    threshold: float = Field(
        DEFAULT_THRESHOLD,
        gt=0,
        lt=1,
        description="The GraphML file holds the pairs more probable than this.",
    )
    known_ties: list[NodePair] | None = Field(
        None, description="Pairs known to be tied, to score the result. Never used in fitting."
    )
    known_non_ties: list[NodePair] | None = Field(
        None, description="Default: all other pairs of the nodes that known_ties names."
    )
    seed: Seed = Field(0, description="Seeds Louvain and the goodness-of-fit checks.")


class ReconstructKind(Kind[ReconstructParams]):
    """Recover the hidden network of ties behind the events, with a probability for every pair."""

    name = "reconstruct"
    params = ReconstructParams

    def prepare(self, params: ReconstructParams, facts: Facts) -> ReconstructParams:
        check_choices(params.prior, params.process, has_blocks=params.blocks is not None)
        check_attribute(params.blocks, facts)
        if params.known_non_ties is not None and params.known_ties is None:
            message = "known_non_ties cannot score a result alone. List known_ties too."
            raise InputError("no_known_pairs", message)
        return params

    def cost(self, params: ReconstructParams, facts: Facts) -> Cost:
        events = min(facts.events, params.subset.max_events or facts.events)
        pairs, nodes = min(facts.pairs, events), min(facts.nodes, 2 * events)
        fixed, per_event = _SECONDS_BY_PROCESS[params.process]
        seconds = fixed + per_event * events
        if PRIORS[params.prior].uses_blocks:
            seconds *= 1.5
        if PRIORS[params.prior].uses_blocks and params.blocks is None:
            seconds += _SECONDS_FOR_LOUVAIN * pairs
        in_graphml = min(pairs / 3, MAX_EDGES) + min(nodes, MAX_EDGES)
        memory = _BYTES_PER_EVENT * events + _BYTES_PER_PAIR * pairs
        return Cost(
            LEAST_SECONDS + seconds + _SECONDS_IN_GRAPHML * in_graphml,
            LEAST_BYTES + memory + _BYTES_IN_GRAPHML * in_graphml,
            max(pairs, nodes),
        )

    def run(self, params: ReconstructParams, inputs: Inputs) -> Outcome:
        subset, everything = params.subset.to_engine(inputs), inputs.load_events()
        events, known = subset.apply(everything), None
        if params.known_ties is not None:
            known = Known.of(events, params.known_ties, params.known_non_ties)
        result = reconstruct(
            events,
            prior=params.prior,
            process=params.process,
            blocks=block_labels(params.blocks, inputs),
            resolution=params.resolution,
            seed=params.seed,
            progress=inputs.progress.part(0, 0.7),
        )
        report = result.report(params.threshold, known, inputs.progress.part(0.7, 1))
        return Outcome(report.after(subset.notices(everything)), params)
