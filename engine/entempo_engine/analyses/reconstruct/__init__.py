"""Recover the hidden network of ties behind the events, with a probability for every pair."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from entempo_engine.analyses.common import (
    EVERYTHING,
    BlockLabels,
    Resolution,
    SubsetSetting,
)
from entempo_engine.analyses.credit import LATENT_TIES
from entempo_engine.analyses.declaration import analysis
from entempo_engine.analyses.facts import Facts
from entempo_engine.analyses.reconstruct.cost import cost
from entempo_engine.analyses.reconstruct.figures import FIGURES
from entempo_engine.analyses.reconstruct.findings import findings
from entempo_engine.analyses.reconstruct.result import Reconstruction, tie_report
from entempo_engine.analyses.reconstruct.tables import Tables
from entempo_engine.blocks import Blocks, find_blocks
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.contacts import in_slots
from entempo_engine.events.subset import Subset
from entempo_engine.models.ties.calibration import CALIBRATIONS
from entempo_engine.models.ties.calibration.outcome import Calibration
from entempo_engine.models.ties.calibration.survey import check_survey
from entempo_engine.models.ties.fitting import fit_gilbert, refit
from entempo_engine.models.ties.histories import Histories
from entempo_engine.models.ties.known import Known, Lookup
from entempo_engine.models.ties.logistic import Regression
from entempo_engine.models.ties.priors import PRIORS
from entempo_engine.models.ties.processes import PROCESSES
from entempo_engine.models.ties.proximity import CountMatrix, Solved, Walked
from entempo_engine.progress import SILENT, Progress
from entempo_engine.reading.pair_lists import pairs_in, survey_in
from entempo_engine.reporting.headlines import Headline
from entempo_engine.reporting.report import Notice
from entempo_engine.settings import Seed, as_json, described, one_of
from entempo_engine.values import MAX_FILE_BYTES

_File = Annotated[
    str, Field(max_length=MAX_FILE_BYTES, json_schema_extra={"contentMediaType": "text/csv"})
]
_Pairs = Annotated[
    Any,
    as_json(list[Annotated[list[str | int], Field(min_length=2, max_length=2)]] | _File | None),
    Field(
        description="A list of [node, node], or a file: its text in JSON, and elsewhere its path."
    ),
]
_SURVEY_FLAG = Field(json_schema_extra={"x-flags": {"--survey": {"calibration": "survey"}}})
_PRIORS = {name: prior.description for name, prior in PRIORS.items()}
_PROCESSES = {name: process.__doc__ for name, process in PROCESSES.items()}


def _prepare(settings: Any, facts: Facts) -> Any:
    """Also reads the text of any file."""
    ties, non_ties, pairs = settings.known_ties, settings.known_non_ties, settings.pairs
    if settings.blocks is not None and not PRIORS[settings.prior].uses_blocks:
        message = f"The prior {settings.prior} takes no blocks. Choose another, or leave them out."
        raise InputError("blocks_unused", message)
    if ties is None and non_ties is not None:
        message = "known_non_ties cannot score a result alone. List known_ties too."
        raise InputError("no_known_pairs", message)
    if ties is None and settings.calibration == "survey":
        message = "A calibration on a survey learns from known_ties. List the survey's ties there."
        raise InputError("no_known_pairs", message)
    non_ties, pairs = (pairs_in(v) if isinstance(v, str) else v for v in (non_ties, pairs))
    if isinstance(ties, str):
        ties, denied = survey_in(ties)
        non_ties = [*(non_ties or ()), *denied] if denied else non_ties
    return settings.changed(known_ties=ties, known_non_ties=non_ties, pairs=pairs)


def _warm_up(events: Events) -> None:
    ties = reconstruct(events, prior="gilbert", process="hawkes", progress=SILENT)
    histories = ties.fit.histories
    for proximity in Solved(CountMatrix(histories)), Walked(CountMatrix(histories)):
        proximity.of(histories.pairs.source, histories.pairs.target, SILENT)
        proximity.closest_silent(1, SILENT)
    Regression({}, np.ones(1), np.ones(1)).fit()


@analysis(
    question="who_is_tied",
    asks="Which pairs have a lasting tie, and which met by chance?",
    title="Tie reconstruction",
    cites=(LATENT_TIES,),
    figures=FIGURES,
    action="Find the ties",
    headline=Headline("ties", "source,target,events,probability,log_odds", "-log_odds"),
    main=("prior", "process", "blocks", "calibration", "known_ties"),
    prepare=_prepare,
    cost=cost,
    findings=findings,
    warm_up=_warm_up,
)
def reconstruct(
    events: Events,
    *,
    subset: SubsetSetting = EVERYTHING,
    prior: Annotated[str, one_of(PRIORS), described(_PRIORS)] = "neighbourhood",
    process: Annotated[str, one_of(PROCESSES), described(_PROCESSES)] = "poisson",
    calibration: Annotated[str, one_of(CALIBRATIONS), described(CALIBRATIONS)] = "halves",
    blocks: BlockLabels = None,
    resolution: Resolution = 1.0,
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.5,
    known_ties: Annotated[_Pairs, _SURVEY_FLAG] = None,
    known_non_ties: _Pairs = None,
    pairs: _Pairs = None,
    seed: Seed = 0,
    attributes: Any = None,
    earlier_blocks: Mapping[Any, Any] | None = None,
    progress: Progress = SILENT,
) -> Reconstruction:
    """Infer which pairs of nodes are tied, from their events. Direction is ignored.

    Settings:
        threshold: The GraphML file holds the pairs more probable than this.
        known_ties: Pairs known to be tied. They score the result, and only a calibration on a
            survey learns from them. A file's third column may say 1 for a tie and 0 for none.
        known_non_ties: Default: all other pairs of the nodes that known_ties names.
        pairs: Any pairs, for the table `asked`.
        seed: Seeds Louvain, the samples of pairs, and the checks.

    >>> import entempo_engine as en
    >>> en.reconstruct(en.example_events(days=7)).ties.column_names[:4]
    ['source', 'target', 'events', 'probability']
    """
    events, notices = Subset.of(subset).select(events)
    if events.details.slot:
        message = "Time together shows a tie best, so each slot of a contact counts as an event."
        events, notices = in_slots(events), (*notices, Notice("slots_counted", message, minor=True))
    histories = Histories.of(events)
    known = None if known_ties is None else Known.of(histories, known_ties, known_non_ties)
    if known is not None and calibration == "survey":
        check_survey(known)
    lookup = Lookup(histories)
    asked = lookup.possible(lookup.nodes(() if pairs is None else pairs))
    notices += lookup.notices("asked_pairs_skipped", "Asked pairs", "asked")

    def blocks_in(log: Events) -> Blocks:
        found = find_blocks(log, labels=blocks, resolution=resolution, seed=seed, progress=progress)
        return found.numbered_like(log.labels, earlier_blocks)

    gilbert = fit_gilbert(PROCESSES[process](histories), progress.part(0, 0.2))
    pilot = gilbert.as_pilot(blocks_in, seed, progress.part(0.2, 0.55))
    fit = refit(gilbert, PRIORS[prior], pilot, calibration == "survey")
    calibrated = Calibration(calibration, fit, pilot, known, progress.part(0.55, 0.8))
    answers = Tables(calibrated.odds).asked(*asked, progress)
    return tie_report(events, prior, calibrated, answers, threshold, notices, progress.part(0.8, 1))
