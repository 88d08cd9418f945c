from itertools import pairwise

import numpy as np
import pytest

from entempo_engine.blocks import find_blocks
from entempo_engine.events.window import Window
from entempo_engine.mark_layers import MARK_LAYERS, scaling
from entempo_engine.mark_layers.expected import Expected
from entempo_engine.progress import SILENT, Progress
from entempo_engine.saving import from_bytes, to_bytes
from tests import shared_data
from tests.mark_cases import dense, events_of, fit_all
from tests.naive import marks as naive
from tests.random_events import tied_events

both_kinds = pytest.mark.parametrize("directed", [True, False])
STAR = [(0, leaf) for leaf in range(1, 30)]
CHAIN = list(pairwise(range(60)))
AWKWARD = {
    "one pair": ([(0, 1)], 5),
    "two nodes": ([(0, 1), (1, 0)], [7, 2]),
    "outward star": (STAR, range(1, 30)),
    "two-way star": (STAR + [(j, i) for i, j in STAR], range(1, 59)),
    "two-way chain": (CHAIN + [(j, i) for i, j in CHAIN], np.arange(118) % 7 + 1),
    "separate pairs": ([(0, 1), (2, 3), (4, 5)], [1, 2, 3]),
    "one busy pair": ([(0, 1), (1, 0), (2, 3), (3, 0)], [50_000, 50_000, 1, 1]),
}


def observed_counts(events):
    return naive.counts(events.source, events.target, events.n_nodes, events.directed)


def assert_constraints_hold(events, blocks):
    observed = observed_counts(events)
    for name, fit in fit_all(events, blocks).items():
        assert fit.convergence.converged, name
        if name != "uniform":
            block = blocks.of_node * (name != "strength")
            assert naive.largest_error(len(events) * dense(fit.marks), observed, block) < 2e-7


@both_kinds
@pytest.mark.parametrize("seed", range(4))
def test_layers_equal_dense_proportional_fitting(seed, directed):
    events = tied_events(seed, count=300, nodes=13, directed=directed)
    blocks = find_blocks(events, labels={node: int(node) % 3 for node in events.labels})
    observed = observed_counts(events)
    for name, fit in fit_all(events, blocks).items():
        weights = naive.weights(name, observed, blocks.of_node)
        np.testing.assert_allclose(dense(fit.marks), naive.joint(weights, directed), rtol=2e-6)
        assert fit.n_params == naive.n_params(name, observed, blocks.of_node, directed)
        if directed:
            conditional = dense(fit.marks.conditional())
            np.testing.assert_allclose(conditional, naive.conditional(weights), rtol=2e-6)
            shares = 0 if name == "uniform" else observed.any(1).sum() - 1
            assert fit.n_params_conditional == fit.n_params - shares


@both_kinds
@pytest.mark.parametrize("shape", AWKWARD)
def test_awkward_graphs_converge(shape, directed):
    events = events_of(*AWKWARD[shape], directed=directed)
    assert_constraints_hold(events, find_blocks(events))
    assert_constraints_hold(events, find_blocks(events, labels={n: n for n in events.labels}))


@both_kinds
def test_sparse_graphs_with_arbitrary_blocks_converge(directed):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        n_nodes = rng.integers(2, 25)
        source = rng.choice(n_nodes, 2 * n_nodes, p=rng.dirichlet(np.full(n_nodes, 0.4)))
        target = (source + rng.integers(1, n_nodes, len(source))) % n_nodes
        counts = np.exp(rng.uniform(0, 5, len(source))).astype(int)
        events = events_of(np.c_[source, target], counts, directed)
        labels = {node: rng.integers(1 + seed % 9) for node in events.labels}
        assert_constraints_hold(events, find_blocks(events, labels=labels))


@both_kinds
def test_nodes_without_training_events_get_no_weight_and_no_parameter(directed):
    pairs = [(0, 1), (1, 2), (2, 0), (0, 2), (3, 0)]
    training, alone = events_of(pairs, 1, directed).first(4), events_of(pairs[:4], 1, directed)
    fits, fits_alone = fit_all(training, find_blocks(training)), fit_all(alone, find_blocks(alone))
    for name in MARK_LAYERS.keys() - {"uniform"}:
        wanted = np.pad(dense(fits_alone[name].marks), (0, 1))
        np.testing.assert_allclose(dense(fits[name].marks), wanted, rtol=1e-6)
        assert fits[name].n_params == fits_alone[name].n_params


def test_the_mask_and_an_unfinished_fit_are_noticed(monkeypatch):
    events = events_of(*AWKWARD["two-way star"])
    blocks = find_blocks(events)
    codes = {name: [n.code for n in fit.notices] for name, fit in fit_all(events, blocks).items()}
    assert codes == {name: [] for name in MARK_LAYERS} | {"block_mask": ["mask_not_counted"]}

    monkeypatch.setattr(scaling, "MAX_NEWTON_STEPS", 2)
    fit = MARK_LAYERS["strength"].fit(events, blocks, SILENT)
    assert not fit.convergence.converged
    assert len(fit.convergence.trace) == fit.convergence.iterations
    assert [notice.code for notice in fit.notices] == ["marks_not_converged"]


def test_a_fit_can_be_stopped():
    def stop():
        raise InterruptedError

    events = tied_events(0)
    with pytest.raises(InterruptedError):
        MARK_LAYERS["block"].fit(events, find_blocks(events), Progress(check=stop))


def test_fits_survive_saving():
    events = tied_events(1)
    for fit in fit_all(events, find_blocks(events)).values():
        np.testing.assert_array_equal(dense(from_bytes(to_bytes(fit.marks))), dense(fit.marks))


@pytest.mark.parametrize("name", shared_data.REFERENCE_FILES)
def test_real_files_give_the_reference_values_and_converge(name):
    window = Window.of(shared_data.shared_events(name))
    events, training = window.events, window.training.events
    fits = fit_all(training, find_blocks(training))
    assert all(fit.convergence.converged for fit in fits.values())
    test = slice(window.n_train, None)
    for layer, tolerance in [("edge_poisson", 1e-9), ("strength", 1e-6)]:
        marks = fits[layer].marks
        mixed = marks.mixed(0.01).probability(events.source[test], events.target[test])
        found = {
            "train_loglik": np.log(marks.probability(training.source, training.target)).sum(),
            "test_loglik": np.log(mixed).sum(),
            "expected_pairs": Expected.of(marks, training).pairs,
        }
        assert found == pytest.approx(shared_data.expected(name)[layer], rel=tolerance)
