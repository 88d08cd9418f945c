"""A survey of ties, as people save it."""

import gzip

import pandas as pd
import pytest

from entempo_engine.errors import InputError
from entempo_engine.reading.pair_lists import survey_in
from entempo_engine.values import text_of

TIES = [["1", "2"], ["2", "3"]]


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,3",
        "\ufeffsource;target\r\n1;2\r\n2;3\r\n;\r\n",
        "# user_a,user_b\n1,2\n\n2,3\n",
        "% a survey\n 1  2\n 2  3 \n",
        "pupil\tnamed\r1\t2\r2\t3\r",
        '"","i","j"\n"1",1,2\n"2",2,3\n',
        "1 2 4\n2 3 0.5\n3 4 NA\n",
    ],
)
def test_every_layout_gives_the_same_ties(text):
    assert survey_in(text) == (TIES, None)


@pytest.mark.parametrize(
    ("text", "ties"),
    [
        ("From,To\nAnn Lee,Bo\n", [["Ann Lee", "Bo"]]),
        ("Lee, Ann;Bo\nCy;Di", [["Lee, Ann", "Bo"], ["Cy", "Di"]]),
        ('"Lee, Ann",Bo\n', [["Lee, Ann", "Bo"]]),
        ("a,b\nc,d", [["a", "b"], ["c", "d"]]),
        ("user1,user2\nuser3,user4", [["user1", "user2"], ["user3", "user4"]]),
        ("#general,ann\nbo,cy\n#news,bo", [["#general", "ann"], ["bo", "cy"], ["#news", "bo"]]),
    ],
)
def test_no_pair_is_taken_for_a_header_or_cut(text, ties):
    assert survey_in(text)[0] == ties


def test_answers_give_non_ties_and_either_node_may_name_a_tie():
    text = "who,whom,friend\n1,2,yes\n2,1,no\n2,3,1\n1,3,0\n3,4,\n"
    assert survey_in(text) == (TIES, [["1", "3"]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("1\n2\n", "two nodes"),
        ("1,2\n3,\n", "two nodes"),
        ("1,2,0,1\n", "4 columns"),
        ("1,2,friend\n2,3,foe", "'friend' is neither"),
        ("PK\3\4\0", "UTF-8"),
    ],
)
def test_unclear_files_are_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        survey_in(text)


def test_paths_and_frames_become_text(tmp_path):
    (tmp_path / "s.gz").write_bytes(gzip.compress(b"1 2\n2 3\n"))
    for given in (tmp_path / "s.gz", pd.DataFrame([[1, 2], [2, 3]])):
        assert survey_in(text_of(given)) == (TIES, None)
    (tmp_path / "s.csv").write_bytes("Zoë,Bo".encode("cp1252"))
    with pytest.raises(InputError, match="UTF-8"):
        text_of(tmp_path / "s.csv")
