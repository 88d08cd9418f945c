import json

import pyarrow as pa
import pytest
from pyarrow import csv

from entempo_engine.errors import InputError
from entempo_engine.reading import read_attributes, read_events
from entempo_engine.reporting.formulas import escape_formulas
from tests.event_files import listed, notice_codes, offered, read, refusal


def sent(*pairs):
    return "from\tto\ttime\n" + "".join(f"{s}\t{d}\t{k}\n" for k, (s, d) in enumerate(pairs))


def recipients(content, **options):
    return [target for _, target, time in listed(read(content, **options)) if time == 0]


def test_ids_are_opaque_text():
    reading = read(sent(("007", "7"), ("NA", "0"), ("7.0", "null"), ("\xa0é ", "e\u0301x")))
    assert set(reading.labels) == {"007", "7", "7.0", "NA", "0", "null", "é", "éx"}
    assert {"similar_ids", "placeholder_ids"} <= notice_codes(reading)


def test_a_column_that_became_floats_still_matches_the_other():
    assert listed(read(sent((1, "2.0"), (2, "1.0"), (1, "")))) == [("1", "2", 0), ("2", "1", 1)]


def test_labels_escaped_for_spreadsheets_come_back():
    reading = read(sent(("'=a", "'@b"), ("''+c", "-5"), ("'tis", "'-d")))
    assert set(reading.labels) == {"=a", "@b", "'+c", "-5", "'tis", "-d"}


def test_placeholders_can_be_declared():
    reading = read(sent((1, -1), (1, 2), (3, -2), (2, 3)), missing_ids="-1,-2")
    assert (len(reading), reading.report["rows_without_endpoint"]) == (2, 2)


@pytest.mark.parametrize(
    ("cell", "others", "expected"),
    [
        ("b@x.org, c@x.org,", [], ["b@x.org", "c@x.org"]),
        ("b@x.org c@x.org", [], ["b@x.org", "c@x.org"]),
        ('B <b@x>, "Doe, C" <c@x>', [], ["b@x", "c@x"]),
        ("b;c", [("b", "c")], ["b", "c"]),
        ("b|c, d", [("b", "c"), ("d", "c"), ("a", "b|c")], ["b", "c", "d"]),
        ("['b', 'c']", [], ["b", "c"]),
        ("Doe, J; Roe, K", [("Doe, J", "Roe, K")], ["Doe, J", "Roe, K"]),
        ("Doe, J", [("Roe, K", "a")], ["Doe, J"]),
        ("Jane Doe", [], ["Jane Doe"]),
    ],
)
def test_each_recipient_gets_an_event(cell, others, expected):
    assert recipients(sent(("a", cell), *others)) == expected


@pytest.mark.parametrize(
    ("cell", "others"), [("b, c", []), ("b;c", []), ("2 3", []), ("b and c", [("b", "c")])]
)
def test_a_cell_that_may_be_a_name_or_a_list_is_asked_about(cell, others):
    content = sent(("a", cell), *others)
    error = refusal(content)
    assert error.code == "ambiguous_recipients" and "recipient_separator" in error.message
    assert [len(recipients(content, **way)) for way in offered(error)] == [2, 1]


@pytest.mark.parametrize("top", ["user_id item_id time", "% bip unweighted"])
def test_users_and_items_with_the_same_number_stay_apart(top):
    content = f"{top}\n1 1 100\n1 2 200\n2 1 300\n"
    reading = read(content)
    assert (len(reading), reading.n_nodes) == (3, 4)
    assert "two_kinds_of_node" in notice_codes(reading)
    assert read(content, bipartite=False).n_nodes == 2


def test_two_numberings_are_suspected():
    content = sent(*((k % 50, (k * 7 + 1) % 11) for k in range(200)))
    assert "two_numberings" in notice_codes(read(content))
    assert read(content, bipartite=True).n_nodes == 61


def test_the_report_accounts_for_every_row():
    content = "Log\nwhen;to;from\n5;b;a\n5;b;a\n5;a;b\n6;a;a\n7;;a\n;;b\nsoon;a;b\n9;c;a\n"
    report = json.loads(json.dumps(read(content, skip_bad_rows=True).report))
    counts = ("rows", "events", "self_loops", "rows_without_endpoint", "skipped_rows")
    assert [report[key] for key in (*counts, "duplicates", "ties")] == [8, 4, 1, 2, 1, 1, 2]
    source = {"number": 3, "name": "from", "option": "from", "found_by": "header"}
    assert report["columns"]["source"] == source
    assert report["first_rows"][0] == {"line": 3, "source": "a", "target": "b", "time": 5}
    assert (report["delimiter"], report["start"], report["end"]) == ("semicolon", 5, 9)
    assert read(content, skip_bad_rows=True, directed=False).report["duplicates"] == 2


@pytest.fixture
def attributes(tmp_path):
    def read_text(content, **options):
        (tmp_path / "file").write_text(content, "utf-8")
        return read_attributes(tmp_path / "file", **options).columns

    return read_text


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("id,class\n007,A\n7,B\n8,A\n9,\n", "class"),
        ("Pupils\nteam;Node ID\nA;007\nB;7\nA;8\nA;8\n", "team"),
        (",pupil,form\n0,007,A\n1,7,B\n2,8,A\n", "form"),
        ("# id class\n007 A\n7 B\n8 A\n", "class"),
        ("007\tA\n7\tB\n8\tA\n", "column_2"),
        ('[{"id": "007", "c": "A"}, {"id": 7, "c": "B"}, {"id": 8, "c": "A"}]', "c"),
    ],
)
def test_attributes_are_read_by_node(attributes, content, name):
    assert attributes(content)[name] == {"007": "A", "7": "B", "8": "A"}


def test_attribute_options_and_errors(attributes):
    assert attributes("a,x\nb,y\n") == {"column_2": {"a": "x", "b": "y"}}
    assert attributes("p,q\na,x\nb,y\n", node="q") == {"p": {"x": "a", "y": "b"}}
    with pytest.raises(InputError, match="Line 4 gives '1' other values"):
        attributes("id,class\n1,A\n2,B\n1,C\n")
    with pytest.raises(InputError, match="at least one more"):
        attributes("1\n2\n")


@pytest.mark.parametrize("spelling", ["%.18e", "%f", "%.1f", "%e"])
@pytest.mark.parametrize("layout", [(0, 1, 2), (2, 0, 1)])
def test_a_table_saved_as_floats_gives_the_same_events(spelling, layout):
    rows = [(k % 13, (k % 13 + 1 + k % 5) % 13, 1000 + 20 * k) for k in range(60)]
    content = "\n".join(" ".join(spelling % row[k] for k in layout) for row in rows)
    assert listed(read(content)) == [(str(s), str(d), t) for s, d, t in rows]


def test_attributes_saved_as_floats_name_the_same_nodes(tmp_path):
    (tmp_path / "file").write_text("id,class\n1.0,a\n2.0,b\n")
    assert read_attributes(tmp_path / "file").columns == {"class": {"1": "a", "2": "b"}}


@pytest.mark.parametrize("ids", [("1.0", "1.00"), ("1.0", "1.5"), ("1e3", "2e3"), ("01.0", "02.0")])
def test_other_ids_that_resemble_floats_are_kept(ids):
    assert set(read(sent(ids, ids[::-1])).labels) == set(ids)


@pytest.mark.parametrize("cell", ["4.47701E+11", "4.5E+11", "1.23457e+06", "9007199254740996.0"])
def test_ids_that_lost_digits_are_refused(cell):
    content = sent((1, 2), (2, cell))
    assert refusal(content).code == "rounded_ids"
    assert listed(read(content, missing_ids=cell)) == [("1", "2", 0)]


def test_ids_come_back_from_a_download_as_they_were(tmp_path):
    labels = ["=1+1", "'=a", "\uff1dx", "a;=b", "a;'=b", "O'Brien"]
    source = escape_formulas(pa.chunked_array([labels]))
    rows = {"source": source, "target": ["z"] * len(labels), "time": range(len(labels))}
    csv.write_csv(pa.table(rows), tmp_path / "download.csv")
    events = read_events(tmp_path / "download.csv", recipient_separator="none")
    assert events.labels[events.source].tolist() == labels
