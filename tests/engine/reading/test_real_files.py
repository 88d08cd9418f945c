import pytest

from entempo_engine.errors import InputError
from entempo_engine.reading import read_attributes, read_events
from tests.event_files import notice_codes, offered
from tests.shared_data import shared_path

SILENCE, SLOTS = "long_silence", "sensor_slots"


@pytest.mark.parametrize(
    ("name", "events", "nodes", "columns", "notices"),
    [
        ("snap/CollegeMsg.txt.gz", 59_835, 1_899, "123", []),
        ("snap/email-Eu-core-temporal.txt.gz", 332_334, 986, "123", [SILENCE]),
        ("snap/email-Eu-core-temporal-Dept3.txt.gz", 12_216, 89, "123", [SILENCE]),
        ("snap/sx-mathoverflow.txt.gz", 390_441, 24_759, "123", []),
        ("snap/soc-sign-bitcoinotc.csv.gz", 35_592, 5_881, "124", []),
        ("konect/out.radoslaw_email_email", 82_876, 167, "124", []),
        ("netrepo/ia-enron-employees.edges", 47_088, 150, "124", []),
        ("copenhagen/sms.csv", 24_333, 568, "231", []),
        ("sociopatterns/hospital_lyon_contacts.dat.gz", 14_037, 75, "231", [SLOTS]),
        ("sociopatterns/HighSchool2013_proximity_net.csv.gz", 67_613, 327, "231", [SLOTS]),
        ("sociopatterns/workplace_InVS_tij.dat.zip", 4_592, 92, "231", [SILENCE, SLOTS]),
        ("sociopatterns/baboons_obs_data.txt.gz", 3_192, 21, "231", ["rows_without_endpoint"]),
        ("other/collegemsg.csv.gz", 59_835, 1_899, "123", []),
        ("other/reddit-title-test.tsv", 9, 16, "124", ["stray_times"]),
        ("other/cls33_10_16_96_edges.tsv", 691, 20, "123", []),
        ("other/wikipedia.csv.gz", 157_474, 9_227, "123", ["two_kinds_of_node"]),
        ("netrepo/email-dnc.edges", 37_421, 1_866, "123", ["stray_times"]),
    ],
)
def test_public_files_need_no_options(name, events, nodes, columns, notices):
    reading = read_events(shared_path(name))
    assert (len(reading), reading.n_nodes) == (events, nodes)
    assert "".join(str(x["number"]) for x in reading.report["columns"].values())[:3] == columns
    assert notice_codes(reading) == set(notices)


def test_the_mail_headers_need_only_the_encoding_that_the_error_names():
    path = shared_path("other/vast_email_headers.csv")
    with pytest.raises(InputError, match="encoding=cp1252") as caught:
        read_events(path)
    events = read_events(path, **offered(caught.value)[0])
    assert (len(events), events.n_nodes) == (8_185, 55)


def test_the_passes_of_a_match_are_in_two_halves():
    path = shared_path("other/Sample_Game_1_RawEventsData.csv")
    passes = read_events(path, time="Start Time [s]", where="Type:eq:PASS")
    assert (len(passes), len(passes.periods)) == (799, 2)


@pytest.mark.parametrize("name", ["friendship_network.csv.gz", "metadata.txt"])
def test_files_without_events_are_refused(name):
    with pytest.raises(InputError, match="a list of events"):
        read_events(shared_path(f"sociopatterns/HighSchool2013_{name}"))


def test_the_pupils_classes_are_attributes():
    classes = read_attributes(shared_path("sociopatterns/HighSchool2013_metadata.txt")).columns
    assert (len(classes["column_2"]), len(set(classes["column_2"].values()))) == (329, 9)
