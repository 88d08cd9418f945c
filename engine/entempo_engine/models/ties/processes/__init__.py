"""The pair processes."""

from entempo_engine.models.ties.processes.hawkes import Hawkes
from entempo_engine.models.ties.processes.negative_binomial import NegativeBinomial
from entempo_engine.models.ties.processes.poisson import Poisson
from entempo_engine.models.ties.processes.process import PairProcess

PROCESSES: dict[str, type[PairProcess]] = {
    process.name: process for process in (Poisson, NegativeBinomial, Hawkes)
}
