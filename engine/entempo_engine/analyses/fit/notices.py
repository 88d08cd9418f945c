"""What to know about a comparison, with each cause given once however many models it touches."""

import math
from collections.abc import Iterator
from dataclasses import replace

from entempo_engine.models import Fit
from entempo_engine.models.kappa import SMALL_KAPPA
from entempo_engine.models.layers import LayerFits
from entempo_engine.reporting.report import Notice

_FEW_TEST_EVENTS = 30
_NAMED_MODELS = 3


def comparison_notices(fit: Fit, layers: LayerFits) -> Iterator[Notice]:
    n_test = fit.window.n_test
    if not n_test:
        message = "There is no test window, so `best` is the model with the lowest AIC."
        yield Notice("no_test_window", message, "models")
    elif n_test < _FEW_TEST_EVENTS:
        message = f"The test window holds only {n_test} events, so the ranking is uncertain."
        yield Notice("few_test_events", message, "models")
    if impossible := sum(model.test_loglik == -math.inf for model in fit.models):
        message = (
            f"{impossible} models give some test event no chance at all, so their test "
            "log-likelihood is null and they rank last. A kappa above 0 prevents this."
        )
        yield Notice("impossible_test_events", message, "models")
    if layers.kappa == "auto" and not layers.validated_kappas:
        message = f"There are too few training events to validate kappa, so it is {SMALL_KAPPA}."
        yield Notice("kappa_not_validated", message, "mark_layers")
    if not fit.window.events.directed:
        message = "The events are undirected, so per-sender layers and replies do not apply."
        yield Notice("undirected", message, "models", minor=True)
    if n_test:
        message = (
            f"Strengths and degrees count the {fit.window.n_train:,} training events alone. "
            "`test_events` has each node's later ones."
        )
        yield Notice("training_events_only", message, "nodes", minor=True)


def model_notices(fit: Fit, layers: LayerFits) -> Iterator[Notice]:
    """Those of the featured model come first. Each names the models or layers that raised it."""
    models = sorted(fit.models, key=lambda model: model.spec != fit.featured)
    raised = [(str(model.spec), model.notices) for model in models]
    raised[1:1] = [(f"the layer {name}", layer.notices) for name, layer in layers.time.items()]
    owners: dict[str, tuple[Notice, list[str]]] = {}
    for name, notices in raised:
        for notice in notices:
            owners.setdefault(notice.message, (notice, []))[1].append(name)
    for notice, names in owners.values():
        more = f" and {len(names) - _NAMED_MODELS} more" * (len(names) > _NAMED_MODELS)
        concerns = f"{notice.message} This concerns {', '.join(names[:_NAMED_MODELS])}{more}."
        yield notice if notice.minor else replace(notice, message=concerns)
