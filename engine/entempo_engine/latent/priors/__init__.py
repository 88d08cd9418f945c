"""The priors over ties."""

from entempo_engine.latent.priors.block import BLOCK
from entempo_engine.latent.priors.gilbert import GILBERT
from entempo_engine.latent.priors.neighbourhood import NEIGHBOURHOOD

PRIORS = {prior.name: prior for prior in (NEIGHBOURHOOD, GILBERT, BLOCK)}
