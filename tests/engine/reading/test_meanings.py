"""Directions, counts, sessions and conditions."""

import numpy as np
import pytest

from tests.event_files import brief, listed, notice_codes, offered, read, refusal, table


def calls(header, out, back):
    return table(header, f"me ann {out} 0", f"me ann {back} 5", f"me bo {back} 7", f"bo cy {out} 9")


TURNED = "me>ann 0, ann>me 5, bo>me 7, bo>cy 9"
OPPOSITE = "ann>me 0, me>ann 5, me>bo 7, cy>bo 9"
WRITTEN = "me>ann 0, me>ann 5, me>bo 7, bo>cy 9"


@pytest.mark.parametrize(
    ("header", "out", "back"),
    [
        ("ego,alter,dir,time", "out", "in"),
        ("owner,number,Call Type,time", "OUTGOING", "MISSED"),
        ("subscriber,other_party,type,ts", "MO", "MT"),
        ("user_id,contact_id,folder,ts", "Sent", "Inbox"),
        ("participant,peer,what,time", "Outgoing_call", "Incoming_SMS"),
        ("phone,contact,in/out,time", "O", "I"),
        ("user,contact,is_incoming,time", "false", "true"),
        ("user,contact,is_from_me,time", "1", "0"),
        ("focal,partner,direction,time", "given", "received"),
        ("Nutzer,Kontakt,Richtung,Zeit", "ausgehend", "eingehend"),
        ("utente,contatto,direzione,data", "in_uscita", "in_entrata"),
        ("абонент,контакт,направление,время", "Исходящий", "Входящий"),
        ("subscriber,counterparty,calltype,ts", "MOC", "MTC"),
        ("user,contact,isSent,time", "true", "false"),
    ],
)
def test_incoming_rows_are_turned_round(header, out, back):
    reading = read(calls(header, out, back))
    assert brief(reading) == TURNED and "reversed_rows" in notice_codes(reading)
    assert brief(read(calls(header, out, back), direction="none")) == WRITTEN


@pytest.mark.parametrize(
    "header",
    ["focal,partner,initiator", "id1,id2,by", "user,contact,sender", "ape1,ape2,actor"],
)
def test_a_third_column_may_name_who_acted(header):
    content = table(f"{header},time", "me ann me 0", "me ann ann 5", "me bo bo 7", "bo cy bo 9")
    assert brief(read(content)) == TURNED
    assert brief(read(content, direction="none")) == WRITTEN


def test_the_owner_need_not_come_first():
    content = table("time,contact,direction,user", "0 ann out me", "5 ann in me")
    assert brief(read(content)) == "me>ann 0, ann>me 5"


@pytest.mark.parametrize("header", ["caller,callee", "from,to", "source,target"])
def test_rows_that_name_their_sender_stay(header):
    content = table(f"{header},direction,time", "me ann out 0", "ann me in 5", "bo me in 7")
    assert brief(read(content)) == "me>ann 0, ann>me 5, bo>me 7"


@pytest.mark.parametrize(
    ("content", "readings"),
    [
        (calls("source,target,direction,time", "out", "in"), [TURNED, WRITTEN]),
        (calls("from,to,direction,time", "out", "in"), [TURNED, WRITTEN]),
        (
            table("id1,id2,winner,t", "me ann me 0", "me ann ann 5", "me bo bo 7", "bo cy bo 9"),
            [TURNED, WRITTEN],
        ),
        (calls("user,contact,flow,time", "out", "in"), [TURNED, WRITTEN]),
        (calls("user,address,type,date", "2", "1"), [OPPOSITE, TURNED, WRITTEN]),
        (calls("focal,partner,role,time", "actor", "recipient"), [OPPOSITE, TURNED, WRITTEN]),
        (calls("focal,partner,initiator,time", "focal", "partner"), [OPPOSITE, TURNED, WRITTEN]),
        (calls("player,mate,direction,time", "forward", "backward"), [OPPOSITE, TURNED, WRITTEN]),
        (calls("user,contact,direction,time", "2", "1"), [OPPOSITE, TURNED, WRITTEN]),
    ],
)
def test_an_unclear_direction_is_asked_about(content, readings):
    error = refusal(content)
    assert error.code == "ambiguous_direction"
    assert [brief(read(content, **way)) for way in offered(error)] == readings


def test_an_unknown_direction_is_never_guessed():
    content = calls("user,contact,direction,time", "out", "in") + "me,cy,voicemail,11\n"
    error = refusal(content)
    assert (error.code, error.details["line"]) == ("bad_direction", 6)
    assert brief(read(content, skip_bad_rows=True)) == TURNED
    assert brief(read(content, incoming="in,Voicemail")) == f"{TURNED}, cy>me 11"


@pytest.mark.parametrize("values", [("north", "south"), ("left", "right")])
def test_other_directions_are_no_concern(values):
    assert brief(read(calls("actor,recipient,direction,time", *values))) == WRITTEN


def test_a_declined_request_did_not_come_in():
    assert brief(read(calls("user,friend,status,time", "sent", "declined"))) == WRITTEN


def test_a_file_may_say_that_it_is_undirected():
    assert not read(calls("Source,Target,Type,Time", "Non_dirigé", "Non_dirigé")).directed
    assert not read(calls("Source,Target,undirected,Time", "1", "1")).directed
    assert not read(calls("Source,Target,edge_type,Time", "undirected", "undirected")).directed
    assert not read(calls("Source,Target,directed,Time", "False", "False")).directed
    assert read(calls("Source,Target,Type,Time", "Directed", "Directed")).directed
    assert not read("% sym positive\n1 2 100\n2 3 200\n3 1 300\n").directed
    mixed = calls("Source,Target,Type,Time", "Directed", "Undirected")
    assert [read(mixed, **way).directed for way in offered(refusal(mixed))] == [True, False]


@pytest.mark.parametrize(
    "name", ["n", "Freq", "n_messages", "Number of calls", "emails", "msg_count", "Anzahl", "times"]
)
def test_a_row_may_stand_for_several_events(name):
    content = table(f"day,from,to,{name}", "1 a b 2", "1 b a 0", "2 a b;c 2.0", "3 c b 1")
    assert brief(read(content)) == "a>b 0, a>b 0, a>b 1, a>b 1, a>c 1, a>c 1, c>b 2"
    assert len(read(content, count="none")) == 5


@pytest.mark.parametrize(
    "name", ["word_count", "weight", "call_number", "retweet_count", "n_words"]
)
def test_other_numbers_are_no_counts_unless_stated(name):
    content = table(f"date,from,to,{name}", "2024-01-01 a b 2", "2024-01-02 b a 3")
    assert (len(read(content)), len(read(content, count=name))) == (2, 5)
    assert ("unused_weights" in notice_codes(read(content))) == (name == "weight")


def test_counts_beside_exact_times_are_asked_about():
    content = table("from,to,time,count", "a b 1700000003 2", "b a 1700000050 3")
    assert [len(read(content, **way)) for way in offered(refusal(content))] == [5, 2]
    one_tie = table("from,to,time,count", *(f"a b {1700000000 + t} 2" for t in (*range(9), 8)))
    assert refusal(one_tie).code == "ambiguous_count"


@pytest.mark.parametrize(
    ("name", "numbers"), [("N", "1245"), ("total", "9275"), ("sms", "0110"), ("n_grooming", "3121")]
)
def test_numbers_that_only_may_be_counts_are_asked_about(name, numbers):
    rows = (f"2024-01-0{day} a b {n}" for day, n in enumerate(numbers, 1))
    content = table(f"date,from,to,{name}", *rows)
    sizes = [len(read(content, **way)) for way in offered(refusal(content))]
    assert sizes == [sum(map(int, numbers)), 4]


def test_counts_are_no_times():
    content = table("week,from,to,emails", "2024-W01 a b 3", "2024-W01 b a 1", "2024-W02 a c 2")
    assert refusal(content).code == "not_events"


@pytest.mark.parametrize("cell", ["-1", "2.5", "-", "1.000", "many"])
def test_a_bad_count_is_an_error(cell):
    content = table("from,to,day,count", *["a b 1 2"] * 5, f"b a 2 {cell}")
    assert (refusal(content).code, refusal(content).details["line"]) == ("bad_count", 7)
    assert len(read(content, skip_bad_rows=True)) == 10


def test_counts_cannot_pass_the_limit_on_events():
    assert refusal(table("from,to,day,n", "a b 1 999999999"), count="n").code == "too_large"


def pauses(reading):
    return list(zip(reading.periods.stops, reading.periods.resumes, strict=True))


def watches(name, *times):
    rows = (f"s{k} {'ab'[n % 2]} c {t}" for k, ts in enumerate(times) for n, t in enumerate(ts))
    return table(f"{name},actor,recipient,time", *rows)


@pytest.mark.parametrize("name", ["session", "Trial No", "video_id", "Observation id", "Period"])
def test_clocks_that_restart_are_put_one_after_another(name):
    reading = read(watches(name, (1, 14, 39), (2, 15, 40), (5, 6, 30)))
    assert reading.time.tolist() == [0, 13, 38, 51, 64, 89, 104, 105, 129]
    assert pauses(reading) == [(38, 49), (89, 99)] and "sessions" in notice_codes(reading)
    assert [session["shift"] for session in reading.report["sessions"]] == [0, 50, 100]


def test_sessions_on_one_clock_become_periods():
    days = [[f"2024-03-0{day}_09:{minute}0" for minute in range(4)] for day in (4, 5)]
    reading = read(watches("session", *days))
    assert pauses(reading) == [(1800, 86_400)] and reading.span == 88_200
    assert read(watches("session", *days), session="none").periods.continuous
    assert pauses(read(watches("shift", *days), session="shift")) == [(1800, 86_400)]
    assert pauses(read(watches("bout", (0.1, 0.3), (7.7, 7.9)), session="1")) == [(0.2, 7.6)]


def test_times_of_day_move_by_whole_days():
    reading = read(watches("watch", ("9:00", "9:20", "9:40"), ("9:10", "9:15", "9:30")))
    assert pauses(reading) == [(2400, 87_000)]


def test_a_session_may_take_two_columns_and_be_named_once():
    rows = [f"{g} {h} a b {t}" for g in "xy" for h in "12" for t in (1, 20, 40)]
    assert len(read(table("match,half,from,to,time", *rows)).periods) == 4
    once = table("session,from,to,time", "x a b 1", "- b a 9", "y a b 2", "- b a 8")
    assert brief(read(once)) == "a>b 0, b>a 8, a>b 11, b>a 17"


def test_a_clock_that_restarts_under_any_name_is_asked_about():
    content = watches("tape", (1, 14, 39), (2, 15, 40))
    error = refusal(content)
    assert error.code == "ambiguous_session"
    assert [len(read(content, **way).periods) for way in offered(error)] == [2, 1]
    assert read(watches("layer", (1, 14, 39), (2, 15, 40))).periods.continuous


@pytest.mark.parametrize("columns", ["game,quarter", "class,day"])
def test_restarts_that_take_two_columns_to_explain_are_asked_about(columns):
    rows = [f"{g} {h} a b {t}" for g in "xy" for h in "12" for t in (1, 20, 40)]
    content = table(f"{columns},from,to,time", *rows)
    assert [len(read(content, **way).periods) for way in offered(refusal(content))] == [4, 1]


def test_sessions_that_overlap_far_from_zero_may_share_a_clock():
    content = watches("session", (100, 114), (105, 139), (110, 150))
    assert [len(read(content, **way).periods) for way in offered(refusal(content))] == [3, 1]


def test_what_is_only_named_like_sessions_changes_nothing():
    rng = np.random.default_rng(0)
    times = np.sort(rng.integers(0, 10_000, 400))
    for start, labels in ((1_700_000_000, rng.integers(0, 40, 400)), (0, times // 100), (0, times)):
        rows = (f"{s} a b {start + t}" for s, t in zip(labels, times, strict=True))
        reading = read(table("session_id,from,to,time", *rows))
        assert reading.periods.continuous and reading.span == np.ptp(times)


def test_rows_that_give_no_event_still_show_when_somebody_watched():
    rows = ["x start - - 0", "x fight a b 10", "x end - - 60", "y groom a c 500", "y fight b a 520"]
    content = table("session,act,from,to,time", *rows, "z groom a b 900", "z groom b a 950")
    assert pauses(read(content, where="act:eq:fight")) == [(50, 490), (510, 890)]
    assert pauses(read(content, where="session:ne:y")) == [(50, 890)]


SCORED = table(
    "when,from,to,kind,score,a:b",
    "13/01/2024_10:00 a b call 9 x",
    "14/01/2024_10:00 b c SMS 10.0 -",
    "02/02/2024_10:00 c a sms 2.5 y",
    "soon d a note - z",
)


@pytest.mark.parametrize(
    ("where", "senders"),
    [
        ("kind:eq:call", "a"),
        ("KIND:in:call, sms", "ac"),
        ("4:contains:sms", "bc"),
        ("score:gt:2.5", "ab"),
        ("score:eq:10", "b"),
        ("score:null:false", "abc"),
        ("a:b:null:true", "b"),
        ("a:b:lt:z", "ac"),
        ("when:le:2024-01-14", "ab"),
        ("when:ge:2024-01-14T10:01", "c"),
        (["kind:ne:note", "score:le:9"], "ac"),
    ],
)
def test_where_keeps_matching_rows(where, senders):
    reading = read(SCORED, where=where)
    assert "".join(source for source, _, _ in listed(reading)) == senders
    assert reading.report["rows_filtered"] == 4 - len(senders)


def test_a_mistaken_condition_is_explained():
    assert "call" in refusal(SCORED, where="kind:eq:Call").message
    assert "unmatched_values" in notice_codes(read(SCORED, where="kind:in:call,Sms"))
    assert refusal(SCORED, where="size:eq:1").code == "unknown_column"
    for where in ("kind=call", "kind:like:c", "score:gt:high", "kind:null:maybe"):
        assert refusal(SCORED, where=where).code == "bad_option"
