import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from datetime import UTC, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.event_files import listed, notice_codes, offered, read, refusal

EVENTS = [("Ann", "Bob", 1.5), ("Bob", "Zoé", 20), ("Zoé", "Ann", 1300.25)]
CLEAN = "source,target,time\nAnn,Bob,1.5\nBob,Zoé,20\nZoé,Ann,1300.25\n"
BARE = CLEAN.partition("\n")[2]
FRAME = pd.DataFrame(EVENTS, columns=["source", "target", "time"])


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:bz2") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(",", "\t"),
    "pipes": lambda text: text.replace(",", " | "),
    "runs of blanks": lambda text: "  " + text.replace(",", " \t  ").replace("\n", " \n "),
    "aligned by tabs": lambda text: text.replace("Ann,", "Ann\t\t").replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "thousands": lambda text: text.replace("1300.25", '"1,300.25"'),
    "quotes": lambda text: '"' + text.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "titles": lambda text: "Messages, spring term\n\nExported by the lab\n" + text,
    "padded titles": lambda text: "Messages,,\nExported:,2024-05-01,\n,,\n" + text,
    "separator line": lambda text: "sep=,\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n  \n,,\n"),
    "comments": lambda text: '# a "log\n' + text.replace("\n", "\n% note, 1, 2\n"),
    "empty last column": lambda text: text.replace("\n", ",\n"),
    "notes": lambda text: text.replace("\n", ',"say ""hi"",\nthen; go"\n'),
    "unclosed quotes": lambda text: text.replace("\n", ',"well then\n'),
    "remark on one row": lambda text: text.replace("20\n", "20,late\n"),
    "totals": lambda text: text + "Total,3,1321.75\n",
    "decomposed accent": lambda text: text.replace("é", "e\u0301", 1),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "zip": lambda text: zipped({"a/e.csv": text, "a/README.txt": "x", "__MACOSX/._e.csv": "x"}),
    "gzip in zip": lambda text: zipped({"e.gz": gzip.compress(text.encode())}),
    "tar": lambda text: tarred({"n/meta.n": "x", "n/out.n": text, "n/README.n": "x"}),
}


@pytest.mark.parametrize("text", [CLEAN, BARE], ids=["header", "bare"])
@pytest.mark.parametrize("form", RESAVED)
def test_resaved_text_gives_the_same_events(form, text):
    assert listed(read(RESAVED[form](text))) == EVENTS


OTHER_FORMATS = {
    **{
        f"json {orient}": lambda orient=orient: FRAME.to_json(orient=orient, indent=2)
        for orient in ("records", "columns", "index", "split", "values", "table")
    },
    "json lines": lambda: FRAME.to_json(orient="records", lines=True),
    "json lines of arrays": lambda: "\n".join(map(json.dumps, EVENTS)),
    "json columns": lambda: json.dumps(FRAME.to_dict("list")),
    "json rows": lambda: json.dumps({"about": {"n": "]"}, "rows": FRAME.to_dict("records")}),
    "json with odd keys": lambda: json.dumps(
        [{"ts": t, 'é"': [None, "}"], "from": f" {s}", "to": d} for s, d, t in EVENTS]
    ),
    "json graph": lambda: json.dumps({"nodes": [{"id": 1}], "links": FRAME.to_dict("records")}),
    "json nested": lambda: json.dumps(
        [{"from": {"id": s}, "to": [{"id": d}], "ts": t} for s, d, t in EVENTS]
    ),
    "parquet": lambda: FRAME.to_parquet(),
    "xlsx": lambda: workbook(About=[["Our data"]], Log=[["Title"], [], list(FRAME), *EVENTS]),
    "joined files": lambda: CLEAN.replace("Zoé,Ann", "\ufeffsource,target,time\nZoé,Ann"),
}


@pytest.mark.parametrize("form", OTHER_FORMATS)
def test_other_formats_give_the_same_events(form):
    reading = read(OTHER_FORMATS[form]())
    assert listed(reading) == EVENTS
    assert reading.report["rows"] == 3


def test_json_is_read_through_its_blocks_as_the_standard_library_reads_it():
    rows = [
        {"from": f"é{k % 7}", "to": k % 5, "t": k / 8, "x": k % 3 or None} for k in range(60_000)
    ]
    rows[55_000] = {"late": {}, "t": 1e-3, "to": ["a\\", "b"], "from": True}
    expected = sorted((row["t"], row["from"], str(row["to"])) for row in rows if "x" in row)
    found = [(t, source, target) for source, target, t in listed(read(json.dumps({"rows": rows})))]
    assert found == sorted([*expected, (1e-3, "True", "a\\"), (1e-3, "True", "b")])
    for damage in ('{"from": a, "to": 1, "t": 2}', '{"from" 1}', "[1, 2, 3]", '{"t": 1 "to": 2}'):
        assert refusal(json.dumps(rows[:6000])[:-1] + f", {damage}]").code == "bad_json"


def test_typed_cells_keep_their_meaning():
    moment = datetime(2024, 1, 31, 9, 30, 0, 250000)
    expected = [("1", "2", "2024-01-31T09:30:00.250000Z")]
    assert listed(read(workbook(Log=[(1, 2.0, moment)]))) == expected
    times = pa.array([moment.replace(tzinfo=UTC)] * 2, pa.timestamp("ns", "Asia/Tokyo"))
    assert listed(read(parquet(src=[1, 1], dst=[2.0, float("nan")], ts=times))) == expected
    lists = parquet(src=["a", "b", "c"], dst=[["b", "c"], None, []], ts=[1, 2, 3])
    assert listed(read(lists)) == [("a", "b", 1), ("a", "c", 1)]
    big = read('{"from": 9007199254740993, "to": 1, "t": 1700000000000000001}')
    assert listed(big) == [("9007199254740993", "1", 1700000000000000001)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_asked_for(encoding):
    error = refusal(CLEAN.encode(encoding))
    assert error.code == "bad_encoding" and "encoding=" in error.message
    assert listed(read(CLEAN.encode(encoding), encoding=encoding)) == EVENTS


@pytest.mark.parametrize(
    "content",
    [
        zipped({"a.csv": CLEAN, "b.csv": "x,y,1"}),
        workbook(First=EVENTS, Second=[("x", "y", 1)]),
        json.dumps({"first": EVENTS, "second": [("x", "y", 1)]}),
    ],
    ids=["zip", "xlsx", "json"],
)
def test_a_choice_of_tables_is_left_to_the_user(content):
    found = [listed(read(content, **way)) for way in offered(refusal(content))]
    assert found == [EVENTS, [("x", "y", 1)]]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", "empty_file"),
        (" \n,,\n", "not_events"),
        ("source,target,time\n", "no_events"),
        ("a a 1\nb b 2\n", "no_events"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged_file"),
        (zipped({"e.csv": CLEAN})[:-30], "damaged_file"),
        (parquet(a=[1], b=[2], t=[3])[:-5], "damaged_file"),
        (FRAME.to_json(orient="records")[:-1], "bad_json"),
        ("[" * 5000, "bad_json"),
        ("// a log\n" + FRAME.to_json(orient="records", lines=True), "bad_json"),
        (b"\xd0\xcf\x11\xe0 old Excel", "unsupported_format"),
        ("<!DOCTYPE html>\n<p>Not found: 404 at 12</p>", "unsupported_format"),
    ],
)
def test_an_unusable_file_is_named_as_such(content, code):
    assert refusal(content).code == code


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("from,to,time\n1,2,10\n1,2,3,20\n2,1,30\n", 3),
        ("from,to,time\n1,2,3,5\n2,1,4,5\n", 2),
        ("time,from,to\n1,a,b\n2,Doe, Jane,b\n3,b,a\n", 3),
        ("1 2 10 1\n1 20 1\n2 1 30 1\n1 2 45 1\n2 1 50 1\n", 2),
        ("a b 2024-01-01\nb a 2024-01-02 10:00\na b 2024-01-03\n", 2),
        ("a,b\nb,a,2\na,b,3\n", 1),
    ],
)
def test_a_row_whose_cells_may_have_moved_is_an_error(content, line):
    error = refusal(content)
    assert (error.code, error.details["line"]) == ("bad_row", line)


def test_lines_are_counted_through_blocks_comments_and_quoted_newlines():
    rows = 'a,b,1,"' + "x" * 500 + '\ny"\r\n# note\n\n'
    assert refusal("from,to,time,text\n" + rows * 10_000 + "a,b,oops,\n").details["line"] == 40_002
    assert len(read("from,to,time,text\n" + rows * 10_000)) == 10_000


def test_ids_that_look_like_comments_are_not_lost():
    assert listed(read("#a,b,1\nb,#a,2\n")) == [("#a", "b", 1), ("b", "#a", 2)]
    switched_off = read("1 2 5\n#1 3 6\n2 1 7\n")
    assert len(switched_off) == 2 and "commented_events" in notice_codes(switched_off)
    content = "a b 5\n#tag c 6\nb a 7\n"
    assert [len(read(content, **way)) for way in offered(refusal(content))] == [3, 2]


def test_layout_options_override_detection():
    content = "1 2 3\n4 5 6\nx:y:z\nAnn:Bob:7\n"
    assert listed(read(content, skip_lines=2, delimiter=":", header=True)) == [("Ann", "Bob", 7)]
    for options in ({"delimiter": "ab"}, {"encoding": "hex"}, {"skip_lines": -1}):
        assert refusal(CLEAN, **options).code == "bad_option"
