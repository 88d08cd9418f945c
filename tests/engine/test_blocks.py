import zlib

import networkx
import numpy as np
import pytest

from entempo_engine.blocks import UNLABELLED, UNSEEN, find_blocks
from entempo_engine.errors import InputError
from entempo_engine.events import Events
from entempo_engine.events.window import Window
from tests.mark_cases import events_of
from tests.random_events import tied_events


def planted(n_nodes, count):
    """Four groups, by node number modulo 4, that keep four events in five to themselves."""
    rng = np.random.default_rng(0)
    source, target = rng.integers(n_nodes, size=(2, count))
    return source, np.where(rng.random(count) < 0.8, target - target % 4 + source % 4, target)


def named(blocks, events):
    return dict(zip(events.labels, blocks.names[blocks.of_node], strict=True))


@pytest.mark.parametrize(
    ("n_nodes", "count", "method"), [(60, 2_000, "python-louvain"), (600, 20_000, "entempo")]
)
def test_louvain_finds_planted_groups_whatever_the_row_order(n_nodes, count, method):
    source, target = planted(n_nodes, count)
    events = events_of(np.c_[source, target])
    blocks = find_blocks(events, seed=2**53 - 1)
    assert blocks.method == method
    assert len(blocks) == len({(int(n) % 4, b) for n, b in named(blocks, events).items()}) == 4
    backwards = events_of(np.c_[source, target][::-1])
    assert named(find_blocks(backwards, seed=2**53 - 1), backwards) == named(blocks, events)


@pytest.mark.parametrize("resolution", [0.9, 1.0])
def test_the_seed_decides_among_equally_good_partitions(resolution):
    ring = events_of([(node, (node + 1) % 60) for node in range(60)])
    found = [find_blocks(ring, resolution=resolution, seed=seed).of_node for seed in (1, 1, 2)]
    assert found[0].tolist() == found[1].tolist() != found[2].tolist()


def test_resolution_runs_from_one_block_to_one_for_each_node():
    events = events_of(np.transpose(planted(60, 2_000)))
    assert [len(find_blocks(events, resolution=r)) for r in (0.05, 1, 100)] == [1, 4, 60]
    assert len(find_blocks(events_of([(0, 1)]), resolution=0.5)) == 1
    with pytest.raises(InputError, match="resolution"):
        find_blocks(events, resolution=0)


def test_modularity_equals_that_of_networkx():
    events = tied_events(0, nodes=15)
    blocks = find_blocks(events)
    graph = networkx.MultiGraph(zip(events.source.tolist(), events.target.tolist(), strict=True))
    groups = [np.flatnonzero(blocks.of_node == b).tolist() for b in range(len(blocks))]
    assert blocks.modularity == pytest.approx(networkx.community.modularity(graph, groups))


def test_nodes_seen_only_later_change_nothing_and_get_their_own_block():
    ring = [(f"n{node}", f"n{(node + 1) % 40}") for node in range(40)]
    alone = events_of(ring)
    training = Window.of(events_of([*ring, ("a", "n20x")]), count=40).training.events
    blocks = find_blocks(training)
    late = {"a": UNSEEN, "n20x": UNSEEN}
    assert named(blocks, training) == named(find_blocks(alone), alone) | late
    assert [notice.code for notice in blocks.notices] == ["nodes_unseen_in_training"]


def test_labels_are_cleaned_and_gaps_are_noticed():
    events = Events.from_arrays(["1", "Zo\u00eb", "c"], ["d", "e", "f"], [0, 1, 2])
    labels = {1: 7, " Zoe\u0308": "7 ", "c": " ", "d": None, "e": np.nan, "stranger": "x"}
    blocks = find_blocks(events, labels=labels)
    assert named(blocks, events) == {"1": "7", "Zo\u00eb": "7"} | dict.fromkeys("cdef", UNLABELLED)
    assert (blocks.method, blocks.sizes.tolist()) == ("labels", [4, 2])
    assert [n.code for n in blocks.notices] == ["unlabelled_nodes", "labels_for_unknown_nodes"]


@pytest.mark.parametrize(
    ("labels", "code"),
    [
        ({"x": "a"}, "blocks_match_no_node"),
        ({}, "blocks_match_no_node"),
        ({"0": "a", "0 ": "b"}, "conflicting_block_labels"),
    ],
)
def test_unusable_labels_are_refused(labels, code):
    with pytest.raises(InputError) as refusal:
        find_blocks(events_of([(0, 1)]), labels=labels)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("n_nodes", "count", "resolution", "checksum"),
    [
        (3000, 15_000, 1.0, 584941879),
        (500, 40_000, 2.0, 1207073841),
        (200, 600, 0.9, 137704304),
    ],
)
def test_a_seed_gives_the_blocks_of_the_first_release(n_nodes, count, resolution, checksum):
    """Graphs without structure, where any difference in a gain or a tie would show."""
    source, target = np.random.default_rng(0).integers(n_nodes, size=(2, count))
    events = Events.from_arrays(source, target, np.arange(count))
    blocks = find_blocks(events, resolution=resolution, seed=3)
    assert (blocks.method, zlib.crc32(blocks.of_node.astype("<i4"))) == ("entempo", checksum)
