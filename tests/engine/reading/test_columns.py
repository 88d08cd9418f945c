import numpy as np
import pytest

from tests.event_files import brief, listed, notice_codes, offered, read, refusal, table

EVENTS = [("1", "2", 100), ("2", "3", 250), ("3", "1", 400), ("2", "1", 900)]


def file_of(header, row):
    return "\n".join(
        [header, *(row.format(s=s, d=d, t=t, k=k, n=k + 1) for k, (s, d, t) in enumerate(EVENTS))]
    )


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("To,From,When", "{d},{s},{t}"),
        ("timestamp,callee,caller,duration", "{t},{d},{s},7{k}"),
        ("dst_id,TS,srcId", "{d},{t},{s}"),
        ("TONODEID,FROMNODEID,UNIXTS", "{d},{s},{t}"),
        ("TARGET_FORUM,SOURCE_FORUM,POST_ID,TIMESTAMP", "{d},{s},p{k},{t}"),
        ("actor2,actor1,day", "{d},{s},{t}"),
        (",i,u,ts,label,idx", "{k},{d},{s},{t},0.0,{k}"),
        ("Unnamed: 0,user_b,user_a,created_at", "{k},{d},{s},{t}"),
        ("terminus,onset,tail,head", "1{t},{t},{s},{d}"),
        ("end_time,start_time,source,target", "1{t},{t},{s},{d}"),
        ("source,to,from,time", "phone,{d},{s},{t}"),
        ("sender_name,sender_id,recipient_name,recipient_id,sent", "n{s},{s},n{d},{d},{t}"),
        ("source_type,target_type,source,target,time", "x,x,{s},{d},{t}"),
        ("reply_to,author,created_utc", "{d},{s},{t}"),
        ("Zeit;Empfänger;Absender", "{t};{d};{s}"),
        ("发件人,收件人,时间", "{s},{d},{t}"),
        ("# time,to,from", "{t},{d},{s}"),
        ("#,to,from,time", "#{n},{d},{s},{t}"),
        ("#\ttime\tto\tfrom", "{t}\t{d}\t{s}"),
        ("#time to from", "{t} {d} {s}"),
        ("% A log\n% columns: t, j, i\n% 4 3 3", "{t} {d} {s}"),
        ("# sent from users to users over time", "{s} {d} {t}"),
        ('"to" "from" "time"', '"{n}" {d} {s} {t}'),
        ('"","V1","V2","V3"', '"{k}",{s},{d},{t}'),
        (",0,1,2", "{k},{s},{d},{t}"),
        ("source,target,time,features", "{s},{d},{t},0.1,0.2,0.3"),
        ("replicate,source,target,time", "0,{s},{d},{t}"),
        ("v,w,t", "{s},{d},{t}"),
        ("t;r;s", "{t};{d};{s}"),
        ("s,t,time", "{s},{d},{t}"),
        ("n1,n2,t", "{s},{d},{t}"),
        ("correspondent_id,ts,ego", "{d},{t},{s}"),
        ("n,w,t", "{s},{d},{t}"),
        ("received_by,sent_by,sent_at", "{d},{s},{t}"),
        ("groomee,groomer,time", "{d},{s},{t}"),
        ("to_group,from_group,receiving,sending,time", "0,1,{d},{s},{t}"),
        ("to_teacher,from_teacher,pupil,peer,time", "0,0,{s},{d},{t}"),
        ("pupil,mate,time,q1,q2", "{s},{d},{t},{k},{n}"),
        ("", "{s} {d} {t}"),
        ("", "{t} {s} {d}"),
        ("", "{s} {d} 1 {t}"),
        ("", "{k},{s},{d},{t}"),
        ("", "{t}\t{s}\t{d}\tNURSE\tNURSE"),
    ],
)
def test_columns_are_found(header, row):
    assert listed(read(file_of(header, row))) == EVENTS


@pytest.mark.parametrize(
    "events",
    [
        [("1", "2", 3)],
        [("1", "2", 1), ("1", "2", 2), ("1", "2", 3), ("1", "2", 4), ("1", "2", 5)],
        [("1", "2", 1), ("2", "3", 2), ("3", "1", 3)],
        [("0", "1", 2), ("1", "0", 3)],
        [("0", "1", 2), ("1", "0", 2.5)],
        [("1", "2", 5), ("2", "1", 5), ("2", "3", 5)],
        [("a", "b", 0), ("b", "a", 1)],
        [("i", "j", 0.5), ("u", "v", 999.25)],
        [("1", str(k + 2), 10 * k) for k in range(30)],
        [(str(k % 7), str(100 + k % 5), k) for k in range(60)],
    ],
)
def test_a_plain_list_is_read_however_small_or_odd(events):
    assert listed(read("".join(f"{s} {d} {t}\n" for s, d, t in events))) == events


@pytest.mark.parametrize("layout", ["s d t", "t s d", "s d w t", "t s d cs cd", "s t d", "s d t w"])
@pytest.mark.parametrize("start", [0, 1_500_000_000])
@pytest.mark.parametrize("order", ["t", "s", "shuffled"])
def test_content_decides_without_a_header(layout, start, order):
    rng = np.random.default_rng(1)
    s = rng.integers(0, 40, 600)
    d = (s + rng.integers(1, 40, 600)) % 40
    columns = {"s": s, "d": d, "t": start + rng.integers(0, 5000, 600), "cs": s % 3, "cd": d % 3}
    columns |= {"w": rng.integers(1, 6, 600), "shuffled": rng.random(600)}
    names = layout.split()
    rows = np.column_stack([columns[name] for name in names])[np.argsort(columns[order])]
    found = read("\n".join(" ".join(map(str, row)) for row in rows)).report["columns"]
    assert [names[found[role]["number"] - 1] for role in ("source", "target", "time")] == list(
        "sdt"
    )


@pytest.mark.parametrize("ends", ["source,target", "From,To", "sender_id,receiver_id"])
@pytest.mark.parametrize(
    "extras", ["feature_1,feature_2", "x,y", "a,b", "id1,id2", "from_floor,to_floor"]
)
def test_named_endpoints_need_share_no_id(ends, extras):
    reading = read(f"{extras},{ends},time\n1,2,ann,shop,1\n2,3,bob,cafe,2\n3,1,cy,shop,3\n")
    assert listed(reading)[0] == ("ann", "shop", 1)


def test_people_and_things_come_before_coordinates():
    reading = read("x,y,user,page,time\n1,2,ann,home,1\n2,1,bob,help,2\n")
    assert listed(reading)[0] == ("ann", "home", 1)


def test_a_few_contacts_with_the_time_first_are_recognised():
    contacts = [("1105", "1230", 40), ("1171", "1181", 60), ("1140", "1207", 200)]
    assert listed(read("".join(f"{t} {i} {j}\n" for i, j, t in contacts))) == contacts
    assert refusal("81234 7 12\n90177 30 4\n10555 9 21\n").code == "ambiguous_columns"


def test_two_plausible_readings_are_offered_and_each_works():
    content = "a b 1600000000 1600000050\nb c 1600000100 1600000120\nc a 1600000300 1600000390\n"
    error = refusal(content)
    assert error.code == "ambiguous_columns"
    assert "time=3" in error.message and "time=4" in error.message
    assert error.details["sample_rows"][0] == ["a", "b", "1600000000", "1600000050"]
    assert [column["number"] for column in error.details["all_columns"]] == [1, 2, 3, 4]
    assert [read(content, **way).span for way in offered(error)] == [300, 340]


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n3 1\n",
        "source,target,weight\na,b,3\nb,c,1\n",
        "".join(f"{a} {b} {1 + a * b % 3}\n" for a in range(12) for b in range(12) if a != b),
        "".join(f"{k * 37 % 101}\tclass{k % 3}\t{'FM'[k % 2]}\n" for k in range(30)),
        "".join(f"{k},class{k % 3},{12 + k % 5}\n" for k in range(30)),
        "id,name,joined\n" + "".join(f"{k},n{k},2020-01-1{k}\n" for k in range(9)),
        "date,level,module,text\n2024-01-01,INFO,db,up\n2024-01-02,INFO,db,down\n",
        "Just a few words.\nAnd some more of them.\n",
    ],
)
def test_other_kinds_of_table_are_refused(content):
    assert refusal(content).code == "not_events"


def test_numbers_that_may_be_weights_are_pointed_out():
    rows = (f"{a} {b} {a * b % 7 + 0.5}\n" for a in range(9) for b in range(a))
    assert "maybe_weights" in notice_codes(read("".join(rows)))


def test_weights_of_repeated_pairs_are_not_silently_taken_for_times():
    rng = np.random.default_rng(0)

    def file_with(numbers):
        return "".join(f"n{k % 9} n{(k % 9 + 1 + k % 4) % 9} {w}\n" for k, w in enumerate(numbers))

    for weights in (rng.integers(1, 5, 300), rng.geometric(0.3, 300)):
        error = refusal(file_with(weights))
        assert error.code == "not_events"
        assert len(read(file_with(weights), **offered(error)[0])) == 300
    assert "maybe_weights" in notice_codes(read(file_with(rng.integers(1, 40, 300))))
    for times in (np.sort(rng.integers(1, 5, 300)), rng.integers(0, 5000, 300)):
        assert "maybe_weights" not in notice_codes(read(file_with(times)))


def test_options_choose_columns_by_name_or_number():
    content = file_of("from,to,time,later", "{s},{d},{t},1{t}")
    assert listed(read(content, source="TO", target="1", time="later"))[0] == ("2", "1", 1100)
    assert listed(read(content, source="to"))[0] == ("2", "1", 100)
    error = refusal(content, time="9")
    assert error.code == "unknown_column" and "later" in error.message
    assert refusal(content, source="1", target="1").code == "bad_option"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Time,From,To,Date\n09:30,a,b,2024-01-31", {}),
        ("a,b,31/01/2024,9:30,AM", {}),
        ("year,month,day,time,from,to\n2024,1,31,09:30,a,b", {}),
        ("time source target\n31 Jan 2024 09:30 a b", {}),
        ("a b Wed, 31 Jan 2024 10:30:00 +0100 (CET)", {}),
        ("a b 2024-01-31 09:30", {"time": "3"}),
        ("date,timestamp,from,to\n2024-01-31,2024-01-31 09:30,a,b", {}),
        ("c,from,to,d\n09:30,a,b,2024-01-31", {"time": "d,c"}),
        ("c,from,to,d\n09:30,a,b,2024-01-31", {"time": "d c"}),
    ],
)
def test_a_time_may_span_columns(content, options):
    assert listed(read(content, **options)) == [("a", "b", "2024-01-31T09:30:00Z")]


@pytest.mark.parametrize(
    "content",
    [
        "from,to,date,Hour,Min\na,b,2024-01-31,9,30",
        "minute;hour;from;to;date\n30;9;a;b;31.01.2024",
        "year,month,day,hour,minute,second,from,to\n2024,1,31,9,30,0,a,b",
    ],
)
def test_hours_and_minutes_beside_a_date_are_asked_about(content):
    times = [listed(read(content, **way))[0][2] for way in offered(refusal(content))]
    assert times == ["2024-01-31T09:30:00Z", "2024-01-31T00:00:00Z"]


def test_a_winner_who_is_either_end_is_not_the_source():
    content = table("subject,recipient,winner,time", "al bo al 1", "bo cy cy 2", "cy al al 4")
    readings = [brief(read(content, **way)) for way in offered(refusal(content))]
    assert readings == ["al>bo 0, cy>bo 1, al>cy 3", "al>bo 0, bo>cy 1, cy>al 3"]


def test_a_duration_is_not_taken_for_the_time_of_day():
    reading = read("date,duration,from,to\n2024-01-31,00:10:00,a,b")
    assert listed(reading) == [("a", "b", "2024-01-31T00:00:00Z")]


def test_copies_are_pointed_out_and_can_be_included():
    content = "from,to,cc,time\na,b,c,1\nb,a,,2\n"
    assert "unused_recipients" in notice_codes(read(content))
    assert listed(read(content, target="to,cc")) == [("a", "b", 1), ("a", "c", 1), ("b", "a", 2)]


@pytest.mark.parametrize(
    "header",
    ["Ziel,Quelle,Zeit", "naar,van,tijd", "получатель,отправитель,время", "收件人,发件人,时间"],
)
def test_a_recipient_may_come_first_in_any_language(header):
    assert brief(read(table(header, "b a 1", "c b 2"))) == "a>b 0, b>c 1"


def test_numbered_columns_after_the_time_may_be_measurements():
    content = table("doctor,patient,time,q1,q2", "a x 1 1 2", "b y 2 2 3", "c x 3 3 1")
    assert [way["source"] for way in offered(refusal(content))] == ["doctor", "q1"]


def test_a_place_is_no_target_beside_people():
    for mark in ("u", ""):
        rows = (f"{100 + k % 4} {mark}{k % 7} {mark}{(k + 1 + k % 5) % 7} {k}" for k in range(60))
        columns = read(table("channel,user,mentioned,time", *rows)).report["columns"]
        assert [columns[end]["name"] for end in ("source", "target")] == ["user", "mentioned"]


def test_flags_and_weights_are_no_endpoints():
    rows = "11 2 0.1 TRUE FALSE", "2 11 0.3 FALSE TRUE", "11 5 0.4 TRUE FALSE"
    content = table("talker,hearer,t,from_teacher,to_teacher", *rows)
    assert brief(read(content)) == "11>2 0, 2>11 0.2, 11>5 0.3"
    assert brief(read(table("u,v,w,t", "1 2 1 10", "2 3 1 20"))) == "1>2 0, 2>3 10"
