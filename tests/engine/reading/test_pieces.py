"""A later piece of a log is read as the first was."""

import pytest

from entempo_engine import InputError
from entempo_engine.progress import SILENT
from entempo_engine.reading import ReadLimits
from entempo_engine.reading.pieces import append_events
from entempo_engine.reading.precedent import as_read, continued
from entempo_engine.reading.reader import read_as
from tests.event_files import listed, read


@pytest.fixture
def piece(tmp_path):
    def read_piece(first, content, report=None):
        (tmp_path / "piece").write_text(content)
        chosen = as_read({}, report or first.report, first.labels)
        return read_as(tmp_path / "piece", chosen, SILENT, ReadLimits())

    return read_piece


@pytest.mark.parametrize(
    ("header", "earlier", "row"),
    [
        ("from,to,date\n", "a,b,13/01/2024\n", "b,a,01/02/2024\n"),
        ("from;to;time\n", "a;b;0,5\n", "b;a;1,250\n"),
        ("from,to,time\n", "a,b,0:10\na,b,31:00\n", "b,a,09:30\n"),
        ("from,to,time\n", "a,b,1700000000\n", "b,a,20240131\n"),
        ("user,contact,type,time\n", "a,b,incoming,1\na,c,outgoing,2\n", "a,b,missed,3\n"),
        ("from,to,time,n\n", "a,b,1,2\nb,a,1,3\n", "a,b,7,200\n"),
        ("user,item,time\n", "1,1,1\n2,1,2\n", "3,4,5\n"),
        ("from,to,time\n", "555-0101,a,1\n555 0101,b,2\n", "555-0102,a,3\n"),
        ("from,to,time\n", "NG,NL,1\n", "NA,ZZZ,2\n"),
        ("from,to,time\n", "ann,bo,1\n", "ann,NA,2\nann,JO,3\n"),
        ("from,to,time\n", "a,b,1\nb,c,2\n", "a,b;c,3\n"),
        ("from,to,time\n", '"Doe, J",b,1\n', 'b,"Doe, J",3\n'),
        ("Source,Target,Type,Time\n", "a,b,Undirected,1\n", "c,a,Undirected,2\n"),
        ("session,from,to,time\n", "x,a,b,1\nx,b,a,9\n", "y,a,b,2\ny,b,a,8\n"),
        ("", "100 1 2\n250 2 3\n400 3 1\n900 2 1\n", "1000 7 5\n"),
    ],
)
@pytest.mark.parametrize("headed", [True, False])
def test_a_piece_gives_what_it_would_in_the_whole(piece, header, earlier, row, headed):
    first = read(header + earlier)
    later = piece(first, header * headed + row)
    if "ZZZ" in row or "JO" in row:  # the first piece has settled what NA is
        assert ("NA" in later.labels) == ("ZZZ" in row)
        return
    whole = read(header + earlier + row)
    assert sorted(listed(first) + listed(later)) == sorted(listed(whole))
    assert continued(first.report, later.report)["sessions"] == whole.report["sessions"]


def test_a_dataset_of_the_first_release_keeps_its_reading(piece):
    header = "user_id,item_id,time,count\n"
    first = read(header + "1,1,1,1\n")
    new = [
        "directed",
        "bipartite",
        "id_format",
        "id_prefixes",
        "missing_ids",
        "sessions",
        "overnight",
        "decimal",
    ]
    report = {key: value for key, value in first.report.items() if key not in new}
    report["columns"] = {role: report["columns"][role] for role in ("source", "target", "time")}
    later = piece(first, header + "Pat@x.org,NA,2,3\n", report)
    assert listed(later) == [("user_id:Pat@x.org", "item_id:NA", 2)]
    assert not later.possible.bipartite


@pytest.mark.parametrize(
    ("earlier", "row"),
    [
        ("from,to,time\na,b,23:50\nb,a,0:10\n", "a,b,0:20\n"),
        ("session,from,to,time\nx,a,b,1\nx,b,a,9\ny,a,b,2\ny,b,a,8\n", "x,a,b,15\n"),
    ],
)
def test_a_piece_that_has_no_place_is_refused(piece, earlier, row):
    with pytest.raises(InputError, match="Upload"):
        piece(read(earlier), row)


def appended(tmp_path, first, later, **options):
    (tmp_path / "later").write_text(later)
    return append_events(read(first, **options), tmp_path / "later")


def test_a_piece_may_open_in_the_second_pass_of_a_repeated_hour(tmp_path):
    clocks = ["01:55", "02:30", "02:55", "02:20", "02:45", "02:50", "02:55", "03:05"]
    rows = [f"a,b,2024-10-27 {clock}\n" for clock in clocks]
    first, later = ("from,to,time\n" + "".join(some) for some in (rows[:6], rows[4:]))
    events = appended(tmp_path, first, later, time_zone="Europe/Paris")
    assert (events.time / 60).tolist() == [0, 35, 60, 85, 110, 115, 120, 130]


def test_a_piece_with_other_columns_is_told_whose_are_wanted(tmp_path):
    with pytest.raises(InputError, match="first file's columns"):
        appended(tmp_path, "from,to,time\na,b,1\n", "sender,receiver,time\nb,a,2\n")


def test_a_piece_after_midnight_is_not_put_before_the_evening(tmp_path):
    first, later = "from,to,time\na,b,23:40:00\n", "from,to,time\nb,a,00:10:00\n"
    with pytest.raises(InputError, match="midnight"):
        appended(tmp_path, first, later)
    assert appended(tmp_path, first, later, overnight=False).span == 23.5 * 3600
