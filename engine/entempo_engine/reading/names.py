"""What the names in a header say about their columns."""

import re
import unicodedata
from functools import lru_cache
from itertools import permutations


def _unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def _set(text: str) -> frozenset[str]:
    return frozenset(_unaccented(text).split())


_SOURCE = _set(
    "source src from sender caller calling origin orig originator initiator ego actor author giver "
    "speaker payer voter rater follower citing retweeter aggressor winner send sends sending "
    "initiate initiates giving donor emitter passer signaller signaler performer who by "
    "snd init von absender quelle anrufer akteur de expediteur emetteur appelant acteur origen "
    "emisor remitente fuente llamante mittente chiamante remetente origem afzender avsandare fran "
    "afsender avsender nadawca отправитель источник 发件人 发送者 主叫 送信者 "
    "infector infecting inf"
)
_TARGET = _set(
    "target tgt trg dst dest destination to recipient recipients rcpt receiver receivers recv "
    "reciever callee called alter addressee partner listener payee ratee followee cited victim "
    "receive receives receiving whom recip loser an empfanger ziel angerufener destinataire cible "
    "appele recepteur destino receptor destinatario chiamato ricevente ontvanger naar mottagare "
    "modtager mottaker odbiorca получатель кому 收件人 接收者 被叫 受信者 "
    "infectee susceptible sus"
)
# Words that say what an id is, and leave open whose it is.
_ID = _set(
    "id ids node nodes vertex user name label key code no nr num number index idx address addr "
    "email mail account person participant ip individual ind subject member student employee "
    "col column var"
)
_TRAIT = _set(
    "type kind class group role dept department status gender sex age port count country city "
    "lat lon lng latitude longitude bytes size file url domain amount balance all flag is"
)
_TIME = _set(
    "time times timestamp timestamps datetime date dates ts t tstamp stamp unixts unixtime utc "
    "epoch when created sent start started begin onset zeit datum zeitstempel uhrzeit temps "
    "heure horodatage fecha hora tiempo zeitpunkt tijd tijdstip dato czas время дата 时间 日期 日時"
)
_TIME_FILLER = _set("at on of unix event s ms us ns sec secs seconds local iso gmt in")
_TIME_UNIT = _set(
    "second seconds sec minute minutes min hour hours day days week month year yr step timestep "
    "tick frame round period snapshot wave slot dt"
)
_OTHER_TIME = _set("end ended stop finish terminus until received updated modified last")
_NOT_TIME = _set(
    "duration dur length zone timezone tz birth birthdate dob born weight weights w count n rating "
    "score value amount sign strength frequency freq age rssi distance cost size id type replicate"
)
_LAG = _set("diff difference delay lag latency gap delta interval incubation wait serial between")
_START = _set("start started starts begin began beginning onset anfang beginn debut inicio inizio")
_STOP = _set("end ended ends stop stopped finish finished terminus offset until ende fin fim fine")
_OPENS = _set("on up open add added create created connect connected follow friend join enter 1")
_OPENS |= _set("form formed")
_CLOSES = _set(
    "off down close remove removed delete deleted dissolve dissolved disconnect disconnected "
    "unfollow unfriend leave exit 0"
)
_PLACES = _set("station dock location place zone site city airport port terminal area region hub")
_DURATION = _set("duration durations dur dauer duree duracion duracao durata duur varighet")
_BEHAVIOUR = _set("behavior behaviour behaviors behaviours behav verhalten comportement conducta")
_TYPE = _set("type types kind typ tipo")
_OF_AN_EVENT = _set(
    "event edge tie link of interaction contact call message msg relation action act"
)
_UNITS = {
    word: unit
    for unit, short in {
        "nanoseconds": "ns", "microseconds": "us", "milliseconds": "ms msec millis",
        "seconds": "s sec secs sek", "minutes": "min mins", "hours": "h hh hr hrs", "days": "d",
    }.items()
    for word in (unit, unit[:-1], *short.split())
}  # fmt: skip
START, STOP = 1, 2
# Names that mean an endpoint only beside their partner.
_PARTNERS = [
    tuple(pair)
    for pair in ["12", "01", "ab", "ij", "uv", "vw", "uw", "ui", "xy", "pq", "mn", "sr", "sd", "st"]
] + [
    tuple(pair.split("-"))
    for pair in _set(
        "subject-object first-second home-away start-end pickup-dropoff departure-arrival"
    )
]
_OWNER = _set("ego user owner subscriber participant self me account device phone focal subject")
_OTHER = _set(
    "alter contact other peer partner counterpart counterparty correspondent remote friend"
)
_PEOPLE = _set(
    "user editor author contributor developer customer buyer student learner person member "
    "reviewer visitor viewer reader poster participant patient owner pollinator bee investor "
    "nutzer benutzer kunde utilisateur usuario"
)
_ITEMS = _set(
    "item movie film product page song track album book artist tag business venue topic thread "
    "forum article repo repository project course video subreddit document place location shop "
    "store merchant plant flower resource post hashtag paper publication problem exercise question "
    "channel company firm sku artikel produkt produit producto"
)
_PHONES = _set("caller callee calling called phone telephone tel msisdn mobile")
DIRECTION = _set(
    "direction dir richtung sens sentido direccion direcao direzione richting riktning kierunek io "
    "inout направление 方向"
)
_COUNT = _set(
    "count counts cnt n num number nr no nb freq frequency total tally multiplicity anzahl "
    "haufigkeit nombre frequence cantidad frecuencia conteo recuento quantidade contagem conteggio "
    "frequenza aantal antal liczba количество 次数"
)
_COUNTED = _set(
    "events interactions contacts messages msgs calls emails mails texts sms encounters "
    "occurrences transactions visits times bouts passes trips observations anrufe nachrichten "
    "kontakte appels llamadas mensajes"
)
# What one event has several of.
_PARTS = _set(
    "words characters chars tokens letters lines bytes packets pages items attachments links urls "
    "recipients participants people persons individuals members observers friends followers likes "
    "views votes shares retweets replies comments hashtags mentions seconds minutes days frames"
)
_SESSION = _set(
    "session sessions sess observation obs recording trial watch match game half period round "
    "video clip bout lesson meeting sitzung beobachtung aufnahme halbzeit seance sesion sessao "
    "sessione sessie"
)
_CATEGORY = _set("type kind layer channel replicate behavior behaviour category split")
_DATE = _set("date dates datetime day datum tag jour fecha dia data dato дата 日期 日時")
_EITHER_WAY = _set("target tgt trg dst dest destination alter partner")
_PASSIVES = {
    _set("received by"): _set("to"),
    _set("sent to"): _set("to"),
    _set("sent by"): _set("from"),
}
# A pair of names ranks from 0 to 10 by its roles, and below BY_ROLE if it says no more than those.
BY_ROLE, AS_OWNER, AS_NODES, AS_KINDS, AS_LETTERS, AS_ANYTHING = 4, 5, 6, 7, 11, 12
_LONGEST_NAME = 80
_MOST_CANDIDATES = 12


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """FromNodeId, from_node_id and fromnodeid all give (from, node, id)."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+", _unaccented(name))
    return tuple(word for part in parts for word in _unglued(part.lower()))


_KNOWN = _SOURCE | _TARGET | _ID | _TIME | _TIME_UNIT | _NOT_TIME | _OTHER_TIME | _ITEMS | _SESSION
_KNOWN |= {"call", "trip", "station", "behavior", "behaviour"}
_GLUED = sorted(word for word in _KNOWN if len(word) > 2 or word in ("id", "to", "ip"))


def _unglued(word: str, depth: int = 3) -> list[str]:
    if word not in _KNOWN and depth > 1:
        for first in _GLUED:
            if word.startswith(first):
                rest = _unglued(word[len(first) :], depth - 1)
                if rest[-1] in _GLUED:
                    return [first, *rest]
    return [word]


def _words(name: str) -> frozenset[str]:
    return frozenset(words(name) if len(name) <= _LONGEST_NAME else ())


def time_rank(name: str) -> int | None:
    """0 for a plain name of the time, more for less likely ones, and None for other names."""
    said = _words(name)
    if said & _NOT_TIME or not said & (_TIME | _TIME_UNIT | {"terminus"}):
        return None
    timed = said & (_TIME | _TIME_UNIT)
    if said & {"by", "to", "from"} and timed <= {"sent", "created", "started"}:
        return None
    if (said & _PLACES and timed <= _START) or (said & _LAG and not said & {"start", "begin"}):
        return None
    if said & _OTHER_TIME:
        return 3
    if not said & _TIME:
        return 2
    return 0 if said <= _TIME | _TIME_FILLER | _TIME_UNIT else 1


def time_ranks(names: list[str]) -> list[int | None]:
    """Beside another time, `times` is a count, and a t that follows an s is the target."""
    ranks, plain = list(map(time_rank, names)), [name.casefold() for name in names]
    for name in ("times", "t") if "s" in plain else ("times",):
        if name in plain and len(ranks) - ranks.count(None) > 1:
            ranks[plain.index(name)] = None
    return ranks


def denies_time(name: str) -> bool:
    said = _words(name)
    return bool(said & (_NOT_TIME | _TRAIT | _ID | _SOURCE | _TARGET | _LAG)) or names_count(name)


def denies_node(name: str) -> bool:
    return bool(_words(name) & (_TRAIT | _NOT_TIME - {"id"}))


def names_node(name: str) -> bool:
    said = _words(name)
    return bool(said) and (said <= _ID or said in ({"i"}, {"actor"}) or "id" in said)


def names_date(name: str) -> bool:
    return bool(_words(name) & _DATE)


def names_day(name: str) -> bool:
    return bool(_words(name) & _set("day tag jour dia giorno dag")) and not denies_node(name)


def surely_names_time(name: str) -> bool:
    """`day` does, and `days` may be how long something took."""
    said = _words(name)
    return time_rank(name) == 0 or (
        time_rank(name) == 2 and not said & _set("days hours minutes seconds")
    )


def names_owner(name: str) -> bool:
    return bool(_words(name) & (_OWNER - {"phone"} | _SOURCE)) and not names_other_party(name)


def names_count(name: str) -> bool:
    """count, n_calls and messages do, and word_count and number do not."""
    said = _words(name) - {"of", "de", "daily", "weekly", "per", "day", "sent", "sum"}
    counted = {word for word in said if {word, f"{word}s"} & _COUNTED}
    if said & {"number", "nr", "no"} and not said & _COUNTED:
        return False  # a call's number is no number of calls
    return bool(said & (_COUNT | _COUNTED)) and said - counted <= _COUNT


def may_name_count(name: str) -> bool:
    """n_grooming may count the row's events, and n_words counts something in one."""
    said = _words(name)
    things = any({word, f"{word}s"} & _PARTS for word in said)
    return bool(said & _COUNT - {"number", "nr", "no", "num", "total"}) and not things


def surely_names_count(name: str) -> bool:
    """A total may be money, and sms a flag."""
    return bool(_words(name) & _COUNT - {"total"})


def names_session(name: str) -> bool:
    said = {word for word in _words(name) if not word.isdecimal()}
    return bool(said & _SESSION) and said <= _SESSION | _ID - {"user", "subject"} | {
        "focal",
        "file",
    }


def may_name_session(name: str) -> bool:
    return bool(name) and not _words(name) & _CATEGORY


def unit_in(name: str) -> str | None:
    return next(
        (_UNITS[word] for word in words(name[:_LONGEST_NAME])[::-1] if word in _UNITS), None
    )


def duration_rank(name: str) -> int | None:
    """call_duration and Duration (s) are the event's, and ring_duration less surely so."""
    said = _words(name) - _UNITS.keys() - _OF_AN_EVENT - {"in", "trip", "bout", "total"}
    if said == {"length"} and unit_in(name):
        return 1
    if not said & _DURATION or said & (_SESSION | _SOURCE | _TARGET | {"media", "mean", "avg"}):
        return None
    return 0 if said <= _DURATION else 1


def end_rank(name: str, start: str) -> int | None:
    """End Time goes with Start Time, and End Frame does not."""
    stops = _STOP | {"dropoff", "arrival"}
    said, began = _words(name), _words(start) - _START - {"pickup", "departure"}
    if not said & stops or ("offset" in said and "onset" not in _words(start)):
        return None
    return (
        0 if said - stops == began else 1 if said - stops | began <= _TIME | _TIME_FILLER else None
    )


def type_rank(name: str, source: str) -> int | None:
    """A behaviour may be named as the source's, and a type so named is that of the node."""
    said = _words(name)
    if said & _BEHAVIOUR and said <= _BEHAVIOUR | _words(source) | {"code", "name"}:
        return 0
    if said & (_TYPE | _BEHAVIOUR) and said <= _TYPE | _BEHAVIOUR | _OF_AN_EVENT | {"transaction"}:
        return 1
    return (
        2 if said in ({"interaction"}, {"action"}, {"category"}, {"layer"}, {"relation"}) else None
    )


def names_weight(name: str, source: str) -> bool:
    said = _words(name) - _OF_AN_EVENT
    weight = bool(said) and said <= _set("weight weights wt gewicht poids peso")
    return weight or (said == {"w"} and source.casefold() in ("u", "i"))


def phase_of(cell: str) -> int:
    """START or STOP, 3 more where the word may mean something else, and 0 for other cells."""
    said = (
        _words(cell)
        if cell[:1].isalpha()
        else {"0" if cell == "-1" else cell.removesuffix(".0").lstrip("+")}
    )
    if len(said) <= 3 and bool(said & _START) != bool(said & _STOP):
        return START if said & _START else STOP
    return (len(said) == 1) * (3 + START if said <= _OPENS else 3 + STOP if said <= _CLOSES else 0)


def names_status(name: str, of_numbers: bool) -> bool:
    """Numbers such as 1 and -1 start and stop only where they are called a change."""
    changes = _set("increment incr replace delta change op operation update")
    states = _set("status state phase action event type tie link edge") | _START | _STOP
    return bool(_words(name) & (changes if of_numbers else changes | states))


def trait_name(first: str, second: str) -> str:
    """What class_i and class_j, or source_role and target_role, have in common, if anything."""
    common = [word for word in words(first[:_LONGEST_NAME]) if word in _words(second)]
    return "_".join(
        word for word in common if word not in ("node", "col", "column", "v", "x", "var")
    )


def names_other_party(name: str) -> bool:
    """As the one column of ids in a phone's own log does."""
    said, parties = _words(name), _OTHER | _TARGET | {"number", "address", "phone", "party"}
    return bool(said & parties) and said <= parties | _ID


def names_phones(*ends: str) -> bool:
    return any(_words(name) & _PHONES for name in ends)


def names_own_log(source: str, target: str) -> bool:
    """Whether each row is about its owner and somebody else, whichever of them acted."""
    return bool(_words(source) & _OWNER and _words(target) & (_OTHER | {"number", "address"}))


def names_role(cell: str) -> bool:
    return bool(_words(cell)) and _words(cell) <= _SOURCE | _TARGET | _OWNER | _OTHER


def names_sending(source: str, target: str) -> bool:
    """Whether the names leave no doubt about who sent, as caller and callee do."""
    return bool(_words(target) & _TARGET - _EITHER_WAY and _words(source) & _SOURCE - {"ego"})


def names_ends(source: str, target: str) -> bool:
    return bool(_words(source) & _SOURCE and _words(target) & _TARGET - {"alter", "partner"})


def names_two_kinds(source: str, target: str) -> bool:
    """Whether the names are those of people and of things, in either order."""
    return _is_person_and_item(source, target) or _is_person_and_item(target, source)


def _is_person_and_item(person: str, item: str) -> bool:
    who, what = _words(person), _words(item)
    plain = what <= _ITEMS | _ID - _PEOPLE | {"title", "url"} and who <= _PEOPLE | _ID
    return plain and bool(who & _PEOPLE and what & _ITEMS)


def endpoint_columns(names: list[str]) -> tuple[list[int], list[int]]:
    """The columns whose names speak of a sender, and of a recipient."""
    said = [_words(name) if time_rank(name) in (None, 2) else frozenset() for name in names]
    said = [_PASSIVES.get(w, w) for w in said]
    sources = [k for k, w in enumerate(said) if w & _SOURCE and not w & (_TARGET | _TRAIT)]
    targets = [k for k, w in enumerate(said) if w & _TARGET and not w & (_SOURCE | _TRAIT)]
    return sources[:_MOST_CANDIDATES], targets[:_MOST_CANDIDATES]


def endpoint_pairs(names: list[str]) -> dict[tuple[int, int], int]:
    """Each (source, target) that the names suggest, with a rank: the lower, the likelier."""
    sources, targets = endpoint_columns(names)
    pairs = {(s, t): 2 * _pair_rank(names[s], names[t]) for s in sources for t in targets}
    spoken = [
        words(name) if _words(name) and rank is None else ()
        for name, rank in zip(names, time_ranks(names), strict=True)
    ]
    if ("u",) in spoken and ("v",) in spoken:  # then w is a weight
        spoken = [() if said == ("w",) else said for said in spoken]
    for s, t in permutations([k for k, said in enumerate(spoken) if said][:60], 2):
        first, second = frozenset(spoken[s]), frozenset(spoken[t])
        owner = first & _OWNER and second & _OTHER
        if (stem := _common_stem(spoken[s], spoken[t], s < t)) is not None:
            about_nodes = stem <= _ID | _PLACES | _set("actor author player animal agent tag team")
            if about_nodes and (stem or "start" not in first):
                pairs.setdefault((s, t), AS_NODES if stem else AS_LETTERS)
            elif "2" in second and not stem & (_TRAIT | _NOT_TIME - {"id", "n"}):
                pairs.setdefault((s, t), AS_ANYTHING)
        elif owner and first | second <= _OWNER | _OTHER | _ID | {"party"}:
            pairs.setdefault((s, t), AS_OWNER)
        elif _is_person_and_item(names[s], names[t]) and (not targets or "item" in second):
            pairs.setdefault((s, t), AS_KINDS)
    return pairs


def _pair_rank(source: str, target: str) -> int:
    first, second = _words(source) - _SOURCE, _words(target) - _TARGET
    return (first != second) + 2 * bool((first | second) - _ID) + 2 * bool((first ^ second) - _ID)


def _common_stem(a: tuple[str, ...], b: tuple[str, ...], in_order: bool) -> frozenset[str] | None:
    """What node_1 and node_2, or i and j, have in common. None if they are no such pair."""
    if len(a) != len(b):
        return None
    different = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
    if len(different) != 1:
        return None
    x, y = different[0]
    # Both orders of head and tail are in use for the sender, which is written first.
    either = {x, y} == {"head", "tail"} and in_order
    paired = either or (x, y) in _PARTNERS or (x[-2:] in ("er", "or") and y == f"{x[:-2]}ee")
    return frozenset(a) & frozenset(b) if paired else None


def count_roles(row: list[str]) -> int:
    """How many of source, target and time a row would name if it were the header."""
    has_time = any(time_rank(cell) is not None for cell in row)
    endpoints = 2 if endpoint_pairs(row) else any(endpoint_columns(row))
    return endpoints + has_time
