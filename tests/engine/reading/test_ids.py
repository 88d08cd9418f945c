"""Ids that are spelled in several ways, stand for nobody, or have lost digits."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from entempo_engine import Subset, read_events
from entempo_engine.blocks import find_blocks
from tests.event_files import brief, notice_codes, offered, read, refusal, table


def sent(*pairs, header="from\tto"):
    return f"{header}\ttime\n" + "".join(f"{s}\t{d}\t{k}\n" for k, (s, d) in enumerate(pairs))


@pytest.mark.parametrize(
    "spelling",
    [
        "PAT@Lab.org",
        "<pat@lab.org>",
        "Doe, Pat <Pat@lab.org>",
        "Pat (Dr.) [ext] <pat@lab.org>",
        "pat@lab.org <pat@lab.org>",
        "pat@lab.org (Pat Doe)",
        "mailto:pat@lab.org",
        "'pat@lab.org'",
        "=?utf-8?q?P=C3=A4t?= <pat@lab.org>",
    ],
)
def test_a_mailbox_is_one_node(spelling):
    content = sent((spelling, "kim+a@lab.org"), ("kim+a@lab.org", spelling))
    assert list(read(content).labels) == ["kim+a@lab.org", "pat@lab.org"]


@pytest.mark.parametrize(
    "cell",
    [
        "Doe, Pat <P@x.org>; Roe, Kim <k@x.org>",
        "Doe, Pat <P@x.org>, Roe, Kim <k@x.org>",
        "p@x.org, Kim Roe <K@x.org>",
        "Pat Doe <p@x.org> Kim Roe <k@x.org>",
        "['P@x.org', 'k@x.org']",
    ],
)
def test_a_list_of_mailboxes_is_split_between_them(cell):
    assert brief(read(sent(("a@x.org", cell)))) == "a@x.org>k@x.org 0, a@x.org>p@x.org 0"


@pytest.mark.parametrize(
    ("spellings", "node"),
    [
        (["+44 (0)7700 900001", "0044 7700 900001", "'+44-7700-900001"], "+447700900001"),
        (["(202) 555-0101", "202.555.0101", "2025550101"], "2025550101"),
        (["+1 (202) 555-0101", "\u202a+1\xa0202\u2011555\u20110101\u202c"], "+12025550101"),
        (["555-0101", "555 0101"], "5550101"),
        (["06 12 34 56 78", "0612 345 678"], "0612345678"),
    ],
)
def test_a_telephone_number_is_one_node(spellings, node):
    pairs = [pair for each in spellings for pair in ((each, "desk"), ("desk", each))]
    assert list(read(sent(*pairs)).labels) == [node, "desk"]


def test_a_list_of_numbers_is_split_between_them():
    content = sent(
        ("+1 202 555 0101", "+1 202 555 0102; +1-202-555-0103"), ("+12025550102", "+12025550103")
    )
    assert (len(read(content)), read(content).n_nodes) == (3, 3)


@pytest.mark.parametrize(
    "ids",
    [("100-1203", "1001-203"), ("192.168.1.11", "192.168.11.1"), ("Bob", "BOB"), ("@Al", "@al")],
)
def test_other_ids_stay_as_written(ids):
    assert set(read(sent(ids, ids[::-1])).labels) == set(ids)


def test_spellings_can_be_kept_and_either_names_the_node():
    content = sent(("Pat@x.org", "+44 7700 900001"), ("pat@x.org", "lee"))
    assert read(content, id_format="exact").n_nodes == 4
    named = {"Pat <PAT@x.org>": 1, "+44-7700-900001": 2}
    events = Subset(nodes=list(named)).apply(read(content))
    assert len(events) == 1 and not find_blocks(events, labels=named).notices


@pytest.mark.parametrize(
    ("content", "nodes"),
    [
        ('"from" "to" "time"\n"1" 1 2 5\n"2" NA 2 6\n"3" 2 1 7\n', "1 2"),
        ('"from";"to";"time"\n"NA";"NG";1,5\n"NG";NA;2,5\n', "NA NG"),
        ("from,to,time\nann,bo,1\nbo,NA,2\n", "ann bo"),
        ("from,to,time\n1.0,2.0,1\n2.0,nan,2\n", "1 2"),
        ("from\tto\ttime\nann\tbo\t1\n\\N\tbo\t2\n", "ann bo"),
        ("from,to,time\nNG,NL,1\nNL,NA,2\n", "NA NG NL"),
        ('"from","to","time"\nNG,NL,1\nNL,NA,2\n', "NA NG NL"),
        ('"from","to","time"\n"ann","NA",1\n', "NA ann"),
        ('[{"from": "ann", "to": "NA", "time": 1}]', "NA ann"),
        ("from,to,time\n#N/A,b,1\na,#REF!,2\na,b,3\n#NV,#WERT!,#N/A\n", "a b"),
    ],
)
def test_what_stands_for_nobody_is_no_node(content, nodes):
    assert " ".join(read(content).labels) == nodes


def test_na_can_be_kept():
    content = "from,to,time\nann,bo,1\nbo,NA,2\n"
    assert "missing_ids=none" in str(read(content).notices)
    assert read(content, missing_ids="none").n_nodes == 3


@pytest.mark.parametrize("cell", ["a, b", "a;b", "a|b", "['a', 'b']"])
def test_each_of_several_actors_gets_an_event(cell):
    reading = read(sent((cell, "c"), ("a", "b"), (cell, cell)))
    assert brief(reading) == "a>c 0, b>c 0, a>b 1, a>b 2, b>a 2"
    assert "several_senders" in notice_codes(reading)


@pytest.mark.parametrize("cell", ["a+b", "a & b", "a, z"])
def test_actors_that_may_be_one_name_are_asked_about(cell):
    content = sent((cell, "c"), ("a", "b"))
    assert [len(read(content, **way)) for way in offered(refusal(content))] == [3, 2]


def test_actors_are_known_by_being_numbers_or_from_rows_that_are_left_out():
    assert brief(read(sent(("8,9", "3")))) == "8>3 0, 9>3 0"
    content = table("from,to,time,act", "a;b c 0 fight", "a b 1 groom")
    assert brief(read(content, where="act:eq:fight")) == "a>c 0, b>c 0"


def as_xlsx(frame):
    frame.to_excel(saved := io.BytesIO(), index=False)
    return saved.getvalue()


def with_ids(ids):
    return pd.DataFrame({"from": ids, "to": ["a", "b"], "time": [1.7e18, 1.8e18]})


@pytest.mark.parametrize(
    "content",
    [
        with_ids([1234567890123456789.0, 7.0]).to_parquet(),
        with_ids([2.0**53, np.nan]).to_parquet(),
        with_ids(np.array([123456789, 7], np.float32)).to_parquet(),
        as_xlsx(with_ids([1234567890123450000, 7])),
        as_xlsx(with_ids([4000123412341230, 7])),
        as_xlsx(with_ids([1e18, 7])),
    ],
    ids=range(6),
)
def test_ids_that_a_float_has_rounded_are_refused(content):
    assert refusal(content).code == "rounded_ids"


@pytest.mark.parametrize("save", [as_xlsx, pd.DataFrame.to_parquet])
@pytest.mark.parametrize("ids", [[447700900001.0, 7.0], ["1234567890123450000", "7"]])
def test_long_ids_that_are_exact_are_read(save, ids):
    reading = read(save(with_ids(ids)))
    assert str(int(ids[0])) in reading.labels and reading.span == 1e17


def test_a_strict_workbook_is_read_without_its_error_cells():
    frame = pd.DataFrame({"from": ["a", "#N/A"], "to": ["b", "a"], "time": [1, 2]})
    with (
        zipfile.ZipFile(io.BytesIO(as_xlsx(frame))) as usual,
        zipfile.ZipFile(saved := io.BytesIO(), "w") as strict,
    ):
        for name in usual.namelist():
            part = usual.read(name).decode()
            for space in ("spreadsheetml", "officeDocument", "drawingml"):
                part = part.replace(
                    f"schemas.openxmlformats.org/{space}/2006", f"purl.oclc.org/ooxml/{space}"
                )
            strict.writestr(name, part)
    assert brief(read(saved.getvalue())) == brief(read_events(frame)) == "a>b 0"


def test_an_id_has_a_longest_length():
    assert len(read(table("from,to,time", f"{'x' * 1000} b 1"))) == 1
    assert refusal(table("from,to,time", f"{'x' * 1001} b 1")).details["limit"] == 1000


@pytest.mark.parametrize("cell", ["Pat [mailto:P@x.org]", "Pat [p@x.org]", "SMTP:P@x.org"])
def test_outlooks_spellings_are_one_mailbox(cell):
    assert read(f"from,to,time\n{cell},k@x.org,1\nk@x.org,p@x.org,2\n").n_nodes == 2
