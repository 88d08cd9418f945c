import gzip

import numpy as np
import pandas as pd
import pytest

from entempo_engine import read_events
from tests.event_files import notice_codes, read, table
from tests.shared_data import shared_path


def file_of(source, target, header="source,target"):
    rows = (
        f"{s},{d},{1_600_000_000 + k}" for k, (s, d) in enumerate(zip(source, target, strict=True))
    )
    return "\n".join([f"{header},time", *rows])


def drawn(rng, count, size):
    """Each of the ids from 1, some much more often than others."""
    weights = rng.pareto(2, count) + 0.2
    more = rng.choice(count, size - count, p=weights / weights.sum())
    return 1 + rng.permutation(np.append(np.arange(count), more))


@pytest.mark.parametrize(
    "header",
    ["user,topic", "editor_id,page_id", "Customer,Product", "student,course", "pollinator,plant"],
)
def test_the_header_may_name_two_kinds(header):
    reading = read(file_of([1, 1, 2], [1, 2, 1], header))
    assert reading.possible.bipartite and reading.report["bipartite"]
    assert (len(reading), reading.n_nodes, reading.possible.count) == (3, 4, 4)
    assert not read(file_of([1, 1, 2], [1, 2, 1], header), bipartite=False).possible.bipartite


def test_a_place_beside_two_people_is_no_endpoint():
    reading = read(table("user,buddy,location,time", "a b gym 1", "b c gym 2", "c a pub 3"))
    assert list(reading.labels) == ["a", "b", "c"]


def test_sides_that_share_no_id_are_two_mode_once_chance_is_ruled_out():
    rng = np.random.default_rng(0)
    source, target = drawn(rng, 30, 300), 100 + drawn(rng, 10, 300)
    reading = read(file_of(source, target))
    assert reading.possible.count == 300 and notice_codes(reading) == {"two_kinds_of_node"}
    assert "101" in reading.labels
    few = read(file_of(source[:20], target[:20]))
    assert not few.possible.bipartite and notice_codes(few) == {"maybe_two_mode"}
    assert not notice_codes(read(file_of("ab", "xy")))
    assert read(file_of("ab", "xy"), bipartite=True, directed=False).possible.count == 4


@pytest.mark.parametrize("seed", range(3))
def test_two_numberings_from_one_are_kept_apart(seed):
    rng = np.random.default_rng(seed)
    reading = read(file_of(drawn(rng, 900, 12_000), drawn(rng, 520, 12_000)))
    assert (len(reading), reading.n_nodes, reading.possible.count) == (12_000, 1420, 900 * 520)
    small = read(file_of(drawn(rng, 60, 1500), drawn(rng, 20, 1500)))
    assert notice_codes(small) == {"two_numberings"}


@pytest.mark.parametrize("seed", range(3))
def test_people_who_answer_each_other_are_of_one_kind(seed):
    """The senders have the lowest numbers, as pandas.factorize gives them."""
    rng = np.random.default_rng(seed)
    source, target = drawn(rng, 500, 8000), drawn(rng, 900, 8000)
    answered = (target <= 500) & (rng.random(8000) < 0.3)
    reading = read(file_of([*source, *target[answered]], [*target, *source[answered]], "u,i"))
    assert reading.n_nodes == 900 and not notice_codes(reading)


@pytest.mark.parametrize("header", [True, False])
def test_wikipedia_is_two_mode_however_it_is_numbered(header):
    with gzip.open(shared_path("other/wikipedia.csv.gz")) as file:
        frame = pd.read_csv(file)
    assert read_events(frame).possible.count == 8227 * 1000
    frame = frame.assign(u=frame["u"] + 1, i=frame["i"] - 8226)
    reading = read_events(frame if header else pd.DataFrame(frame.to_numpy()[:, :3]))
    assert (len(reading), reading.possible.count) == (157_474, 8227 * 1000)


def numbered(source, target):
    rows = (
        f"{i},{j},{1_700_000_000 + k}\n"
        for k, (i, j) in enumerate(zip(source, target, strict=True))
    )
    return read("source,target,time\n" + "".join(rows))


def test_two_numberings_of_one_length_raise_the_question():
    source, target = np.random.default_rng(0).integers(1, 41, (2, 900))
    assert "two_numberings" in notice_codes(numbered(source, target))
    apart = source != target
    assert "two_numberings" not in notice_codes(numbered(source[apart], target[apart]))


def test_replies_show_one_kind_of_node():
    rng = np.random.default_rng(0)
    source, target = rng.integers(1, 151, 8000), rng.integers(1, 601, 8000)
    assert numbered(source, target).report["bipartite"]
    back = (target <= 150) & (rng.random(8000) < 0.05)
    replied = numbered(np.r_[source, target[back]], np.r_[target, source[back]])
    assert not replied.report["bipartite"]
