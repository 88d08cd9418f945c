"""The priors over ties."""

from entempo_engine.models.ties.priors.block import BLOCK
from entempo_engine.models.ties.priors.gilbert import GILBERT
from entempo_engine.models.ties.priors.neighbourhood import NEIGHBOURHOOD

PRIORS = {prior.name: prior for prior in (NEIGHBOURHOOD, GILBERT, BLOCK)}
