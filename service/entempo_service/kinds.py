"""The engine's analyses as kinds of job: what a request holds, and how the catalogue lists it."""

import secrets
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field, create_model

from entempo_engine import analyses
from entempo_engine.analyses.declaration import Analysis
from entempo_engine.analyses.facts import Facts
from entempo_engine.events import Events
from entempo_engine.models import Fit
from entempo_engine.settings import SEEDS, Seed, Validated


@dataclass(frozen=True, eq=False)
class Kind:
    analysis: Analysis

    @property
    def description(self) -> str:
        return analyses.description(self.analysis.name)

    @cached_property
    def params(self) -> type[Validated]:
        """The analysis's settings, and the id of its fit."""
        more: dict[str, Any] = {}
        if self.analysis.sources == (Fit,):
            more["fit"] = str, Field(description="The id of a finished fit job.")
        elif Fit in self.analysis.sources:
            text = "The id of a finished fit job, to use its events and models instead."
            more["fit"] = str | None, Field(None, description=text)
        if self.analysis.fresh_seed:
            own = self.analysis.settings.model_fields["seed"].description
            text = f"{own} Default: drawn at random, and recorded."
            more["seed"] = Seed | None, Field(None, description=text)
        name = f"{self.analysis.name.title()}Params"
        return create_model(name, __base__=self.analysis.settings, **more)

    def prepared(self, params: Any, facts: Facts) -> Any:
        """With all fixed that each attempt and each share must agree on."""
        if self.analysis.fresh_seed and params.seed is None:
            params = params.changed(seed=secrets.randbelow(SEEDS))
        return self.analysis.prepared(params, facts)

    def entry(self) -> dict[str, Any]:
        """For the catalogue."""
        analysis = self.analysis
        return {
            "name": analysis.name,
            "description": self.description,
            "title": analysis.title,
            "question": analysis.question,
            "asks": analysis.asks,
            "action": analysis.action,
            "needs_fit": Fit in analysis.sources,
            "takes_dataset": Events in analysis.sources,
            "main": list(analysis.main),
            "headline": analysis.headline._asdict(),
            "params": self.params.json_schema(),
        }


KINDS = {name: Kind(analyses.load(name)) for name in analyses.KINDS}
