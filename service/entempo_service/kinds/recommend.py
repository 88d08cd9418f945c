"""The `recommend` job."""

from pydantic import Field

from entempo_engine.analyses.recommend import (
    FEWEST_TESTED,
    TESTED_ROWS,
    USUAL_FRACTION,
    USUAL_TOP,
    recommend,
)
from entempo_engine.analyses.recommend.partners import LISTED_ROWS, SHORTLIST
from entempo_engine.analyses.recommend.recommender import CONTROLS, TRAINING_CHOICES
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
from entempo_service.kinds.common import Count, Label, Seed, SubsetParams
from entempo_service.kinds.effects import History
from entempo_service.kinds.fit import SplitParams


class RecommendParams(Params):
    subset: SubsetParams = SubsetParams()
    nodes: list[Label] | None = Field(
        None, min_length=1, description="Whose partners to list. Default: everyone's."
    )
    top: Count = Field(USUAL_TOP, le=10_000, description="How many partners to list for each node.")
    history: History = "all"
    split: SplitParams = SplitParams(fraction=USUAL_FRACTION)
    seed: Seed = Field(
        0, description="For the receivers that each training event is compared with."
    )


# CPU seconds and bytes, measured by benchmarks/bench_jobs.py.
_SECONDS_FOR = {"event": 1.7e-5, "training row": 4e-6, "scored row": 3.5e-7}
_BYTES_FOR = {"event": 900, "training row": 400, "listed row": 80}


class RecommendKind(Kind[RecommendParams]):
    """List each node's likeliest next partners, and test that against its latest partners."""

    name = "recommend"
    params = RecommendParams

    def cost(self, params: RecommendParams, facts: Facts) -> Cost:
        events = min(facts.events, params.subset.max_events or facts.events)
        nodes = min(facts.nodes, params.subset.top_nodes or facts.nodes, 2 * events)
        entries = events * (1 if facts.directed else 2)
        receivers, asked = nodes / (4 if facts.bipartite else 1), len(params.nodes or range(nodes))
        tested = entries * (1 - (params.split.fraction or USUAL_FRACTION)) * receivers
        scored = asked * receivers
        if scored > LISTED_ROWS:
            scored = min(scored, asked * (SHORTLIST + params.top) + 2 * facts.pairs)
        sizes = {
            "event": entries,
            "training row": min(entries, TRAINING_CHOICES) * (CONTROLS + 1),
            "scored row": scored + min(tested, max(TESTED_ROWS, FEWEST_TESTED * receivers)),
            "listed row": asked * min(params.top, nodes),
        }
        seconds, memory = (
            sum(each * sizes[name] for name, each in costs.items())
            for costs in (_SECONDS_FOR, _BYTES_FOR)
        )
        rows = max(sizes["listed row"], min(tested, TESTED_ROWS) / receivers)
        return Cost(LEAST_SECONDS + seconds, LEAST_BYTES + memory, rows)

    def run(self, params: RecommendParams, inputs: Inputs) -> Outcome:
        choices = params.model_dump(exclude={"subset"})
        subset = params.subset.to_engine(inputs)
        report = recommend(inputs.load_events(), subset=subset, progress=inputs.progress, **choices)
        return Outcome(report, params)
