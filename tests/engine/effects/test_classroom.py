"""Ten fits to one lesson from McFarland's classroom study, against those of R's relevent."""

import json

import pytest

from entempo_engine import fit_effects, read_events
from entempo_engine.progress import SILENT
from tests.shared_data import shared_path

MODELS = ["pshifts", "covariates", "recency_covariates", "node_attributes_only", "degree_triads"]


@pytest.mark.parametrize("timing", ["order", "exact"])
@pytest.mark.parametrize("model", MODELS)
def test_the_fit_is_that_of_relevent(model, timing):
    expected = json.loads(shared_path("classroom/expected.json").read_text())[f"{model}/{timing}"]
    for subset in ({"periods": [[0, 43.1]]}, {"start": 0, "end": 43.1}):
        report = fit_effects(
            read_events(shared_path("classroom/events.csv")),
            list(expected["effects"]),
            attributes=shared_path("classroom/nodes.csv"),
            pair_attributes=shared_path("classroom/dyads.csv"),
            subset=subset,
            timing=timing,
            silent_nodes=True,
            errors="model",
            replicates=0,
            progress=SILENT,
        )
        found = {
            row.effect: [row.estimate, row.std_error] for row in report.to_pandas().itertuples()
        }
        assert found.keys() == expected["effects"].keys()
        for effect, values in expected["effects"].items():
            assert found[effect] == pytest.approx(values, abs=1e-4), effect
        assert report.summary["loglik"] == pytest.approx(expected["loglik"], abs=1e-4)
        assert {notice.code for notice in report.notices} <= {"effects_of_few_nodes"}
