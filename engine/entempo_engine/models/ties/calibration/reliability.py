"""The reliability table: the observed share of ties in each band of predicted probability."""

import numpy as np
import pyarrow as pa
from scipy.special import expit

from entempo_engine.models.ties.logistic import Regression
from entempo_engine.numerics.arrays import Floats
from entempo_engine.numerics.newton import maximise
from entempo_engine.reporting.report import table_of_rows

_EDGES = np.array([0, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1])
_COLUMNS = ("against", "probability_from", "probability_to", "pairs", "predicted", "observed")


def reliability(trials: dict[str, tuple[Floats, Floats, Floats]]) -> pa.Table:
    """From the log-odds, evidence and weights of pairs, by what they were tried against."""
    rows = []
    for against, (log_odds, evidence, weight) in trials.items():
        probability = expit(log_odds)
        band = np.searchsorted(_EDGES[1:-1], probability, "right")
        for number in np.unique(band[weight > 0]):
            inside = band == number
            if not (pairs := round(weight[inside].sum())):
                continue  # half a pair, from one half of the log
            predicted = np.average(probability[inside], weights=weight[inside])
            observed = _share_tied(evidence[inside], weight[inside])
            values = *_EDGES[number : number + 2], pairs, predicted, observed
            rows.append(dict(zip(_COLUMNS, (against, *values), strict=True)))
    return table_of_rows(_COLUMNS, rows)


def _share_tied(evidence: Floats, weight: Floats) -> float:
    """The maximum likelihood share of ties. With certain evidence, it is the plain proportion."""
    problem = Regression({}, evidence, weight)
    found = maximise(problem, np.zeros(1), lower=-25.0, upper=25.0, longest_step=4.0)
    return round(float(expit(found.theta[0])), 8)
