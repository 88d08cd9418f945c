"""The stored format: each type's name and fields, as docs/stored-format.md describes them.

The names here are what users' files hold, whatever the classes call them. Where an attribute is
renamed, write `stored=attribute`. Any other change needs a new FORMAT and an upgrade.
"""

from typing import Any

from entempo_engine.blocks import Blocks
from entempo_engine.events import Events
from entempo_engine.events.activity import ActivityClock
from entempo_engine.events.calendar import Calendar
from entempo_engine.events.clock import Clock
from entempo_engine.events.details import Details
from entempo_engine.events.periods import Periods
from entempo_engine.events.possible_pairs import PossiblePairs
from entempo_engine.events.window import Window
from entempo_engine.mark_layers.marks import Marks
from entempo_engine.mark_layers.weights import Listed, Product
from entempo_engine.models import ChoiceProcess, Fit, Model, ModelSpec, Process, Replies
from entempo_engine.models.choice import Choice
from entempo_engine.models.comparison import Comparison
from entempo_engine.models.decay_grid import SumExpRate
from entempo_engine.models.excitations.motif_excitation.findings import Findings
from entempo_engine.reporting.headlines import Headline
from entempo_engine.reporting.report import Convergence, Estimate, Notice
from entempo_engine.saving.archive import Record
from entempo_engine.time_layers.rate import TimeRate

FORMAT = 3

_LAYOUT: dict[str, tuple[type, str]] = {
    "events": (Events, "time source target labels clock possible periods silences details"),
    "details": (Details, "duration type weight type_labels slot"),
    "clock": (Clock, "origin unix_unit dates subtracted zone plain_unit"),
    "possible_pairs": (PossiblePairs, "group reach directed"),
    "periods": (Periods, "stops resumes"),
    "window": (Window, "events split end"),
    "blocks": (Blocks, "of_node names method modularity notices"),
    "fit": (Fit, "window blocks models baselines featured"),
    "comparison": (
        Comparison,
        "window blocks models baselines featured summary tables notices kind headline settings "
        "provenance",
    ),
    "model_spec": (ModelSpec, "time marks excitation"),
    "model": (
        Model,
        "spec process kappa n_params train_loglik test_loglik estimates notices convergence "
        "stable details later",
    ),
    "process": (Process, "rate marks replies"),
    "time_rate": (TimeRate, "per_sender split baseline baseline_after eta beta"),
    "marks": (Marks, "possible per_sender uniform_share product_share listed_share product listed"),
    "product_weights": (Product, "x y block z"),
    "listed_weights": (Listed, "source target weight size"),
    "replies": (Replies, "rho beta"),
    "choice_process": (ChoiceProcess, "rate marks choice"),
    "choice": (Choice, "weights beta popularity"),
    "ladder_rate": (SumExpRate, "clock starts baseline eta beta"),
    "activity_clock": (ActivityClock, "periods calendar factors"),
    "calendar": (Calendar, "day phase week zone"),
    "motif_findings": (Findings, "motifs rho beta std_errors explained choices"),
    "headline": (Headline, "table columns sort"),
    "notice": (Notice, "code message table minor"),
    "estimate": (Estimate, "name value std_error"),
    "convergence": (Convergence, "settings iterations converged measure trace"),
}

CLASSES = {name: cls for name, (cls, _) in _LAYOUT.items()}
# For each type, the attribute that holds each stored field.
FIELDS = {
    name: {field.partition("=")[0]: field.rpartition("=")[2] for field in fields.split()}
    for name, (_, fields) in _LAYOUT.items()
}
_NAMES = {cls: name for name, cls in CLASSES.items()}


def to_records(value: Any, done: dict[int, Record]) -> Any:
    """With each listed class, or subclass of one, as a record. `done` keeps shared ones shared."""
    if isinstance(value, tuple | list) and type(value) not in _NAMES:
        return [to_records(member, done) for member in value]
    if isinstance(value, dict):
        return {key: to_records(member, done) for key, member in value.items()}
    if (name := next((_NAMES[c] for c in type(value).__mro__ if c in _NAMES), None)) is None:
        return value
    if id(value) not in done:
        fields = {stored: getattr(value, attribute) for stored, attribute in FIELDS[name].items()}
        done[id(value)] = Record(name, to_records(fields, done))
    return done[id(value)]


def from_records(value: Any, done: dict[Record, Any]) -> Any:
    if isinstance(value, tuple):
        return tuple(from_records(member, done) for member in value)
    if isinstance(value, dict):
        return {key: from_records(member, done) for key, member in value.items()}
    if not isinstance(value, Record):
        return value
    if value not in done:
        fields = {
            attribute: value.fields[stored] for stored, attribute in FIELDS[value.type].items()
        }
        done[value] = CLASSES[value.type](**from_records(fields, done))
    return done[value]
