"""The job kinds. The catalogue, the OpenAPI document and the dashboard's forms follow this list."""

from typing import Any

from entempo_service.kinds.base import Kind
from entempo_service.kinds.effects import EffectsKind
from entempo_service.kinds.fit import FitKind
from entempo_service.kinds.motifs import MotifsKind
from entempo_service.kinds.predict import PredictKind
from entempo_service.kinds.recommend import RecommendKind
from entempo_service.kinds.reconstruct import ReconstructKind
from entempo_service.kinds.replay import ReplayKind
from entempo_service.kinds.shuffle import ShuffleKind
from entempo_service.kinds.simulate import SimulateKind
from entempo_service.kinds.unusual import UnusualKind

_KINDS: list[Kind[Any]] = [
    FitKind(),
    SimulateKind(),
    ShuffleKind(),
    MotifsKind(),
    PredictKind(),
    UnusualKind(),
    ReconstructKind(),
    EffectsKind(),
    RecommendKind(),
    ReplayKind(),
]

KINDS = {kind.name: kind for kind in _KINDS}
