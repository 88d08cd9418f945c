"""Brings up to date a fit whose motif excitation is the joint model of release 0.1.0."""

from dataclasses import replace

from entempo_engine.mark_layers import MARK_LAYERS
from entempo_engine.models import Fit, Model
from entempo_engine.models.excitations import EXCITATIONS
from entempo_engine.models.layers import LayerFits
from entempo_engine.progress import SILENT
from entempo_engine.reporting.report import Notice
from entempo_engine.time_layers import TIME_LAYERS
from entempo_engine.time_layers.rate import TimeSettings

_REFITTED = Notice(
    "refitted",
    "This fit was stored by Entempo 0.1.0, whose motif excitation was another model. Today's was "
    "fitted again to the stored training events, so it differs from the fit's own tables. Run "
    "the fit again to see its tables.",
)


def refitted(fit: Fit) -> Fit:
    models = tuple(
        _refit(fit, model) if model.spec.excitation == "motifs" and not model.details else model
        for model in fit.models
    )
    return replace(fit, models=models)


def _refit(fit: Fit, old: Model) -> Model:
    """On the stored events, split, blocks, bins and kappa."""
    spec, training = old.spec, fit.window.training
    bins = TimeSettings(old.process.rate.baseline.shape[1])
    time = {spec.time: TIME_LAYERS[spec.time].fit(training, bins)}
    marks = {spec.marks: MARK_LAYERS[spec.marks].fit(training.events, fit.blocks, SILENT)}
    layers = LayerFits(fit.window, fit.blocks, time, marks, old.kappa)
    if fit.blocks.method == "labels":
        layers = replace(layers, blocks_of=lambda events: fit.blocks)
    model = next(EXCITATIONS["motifs"].fit(layers, [spec], SILENT))
    return replace(model, notices=(_REFITTED, *model.notices))
