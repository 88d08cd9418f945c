from concurrent.futures import ThreadPoolExecutor

from entempo_service import jobs
from entempo_service.database import NOW, schema
from entempo_service.jobs import queueing
from tests.service.job_rows import add_dataset, add_job, add_user, change, claim


def queue(database, owner, count):
    with database.write() as connection:
        return [jobs.submit(connection, owner, "fit", {}, created_at=k) for k in range(count)]


def test_a_first_job_takes_the_next_free_slot_despite_200_queued(database, settings):
    settings = settings.model_copy(update={"workers": 1})
    queue(database, add_user(database, "busy"), 200)
    running, newcomer = claim(database, settings), add_user(database, "newcomer")
    reading = change(database, jobs.submit_reading, add_dataset(database, newcomer))
    claimed = claim(database, settings)
    assert claimed.id == reading, "reading needs no slot"
    change(database, jobs.succeed_reading, claimed.lease)
    first = add_job(database, newcomer)
    assert change(database, queueing.positions, settings, [first]) == {first: 1}
    assert claim(database, settings) is None
    change(database, jobs.succeed, running.lease)
    assert claim(database, settings).id == first


def test_the_shares_of_a_running_job_take_no_places(database, settings):
    ann, bo = add_user(database, "ann"), add_user(database, "bo")
    queue(database, ann, 1)
    parent = claim(database, settings)
    shares = schema.jobs.update().where(schema.jobs.c.id.in_(queue(database, ann, 7)))
    with database.write() as connection:
        connection.execute(shares.values(role=jobs.Role.SHARE, parent_id=parent.id))
    own = add_job(database, ann)
    assert change(database, queueing.positions, settings, [own]) == {own: 1}
    other = add_job(database, bo)
    assert change(database, queueing.positions, settings, [own, other]) == {other: 1, own: 2}


def test_jobs_start_in_the_order_of_their_positions(database, settings):
    queues = [queue(database, add_user(database, f"user{n}"), n) for n in (5, 1, 3)]
    everything = [job for own in queues for job in own]
    positions = change(database, queueing.positions, settings, everything)
    started = []
    while job := claim(database, settings):
        started.append(job.id)
        change(database, jobs.succeed, job.lease)
    assert [positions[job] for job in started] == list(range(1, 10))
    assert [job for job in started if job in queues[0]] == queues[0]


def test_a_users_many_uploads_do_not_hold_up_anothers(database, settings):
    busy, other = add_user(database, "busy"), add_user(database, "other")
    for owner in [busy] * 5 + [other]:
        change(database, jobs.submit_reading, add_dataset(database, owner))
    change(database, jobs.succeed_reading, claim(database, settings).lease)
    assert claim(database, settings).owner_id == other


def test_racing_workers_claim_no_job_twice_and_keep_the_running_quota(database, settings):
    settings = settings.model_copy(update={"max_running_jobs": 3})
    queue(database, add_user(database, "usual"), 10)
    queue(database, add_user(database, "trusted", max_running_jobs=5), 10)
    with ThreadPoolExecutor(16) as pool:
        claims = list(
            filter(None, pool.map(lambda k: claim(database, settings, f"{k}"), range(16)))
        )
    assert len({job.id for job in claims}) == len(claims)
    assert sorted(job.owner_id for job in claims) == ["trusted"] * 5 + ["usual"] * 3


def test_the_shares_of_an_ensemble_take_turns_with_other_users(database, settings):
    add_job(database, add_user(database, "large"))
    change(
        database, jobs.split, claim(database, settings).lease, [range(k, k + 1) for k in range(9)]
    )
    assert claim(database, settings).role == jobs.Role.SHARE
    other = add_job(database, add_user(database, "other"))
    assert claim(database, settings).id == other


def test_only_live_workers_with_room_are_woken(database, settings):
    with database.write() as connection:
        for name, life in {"busy": 100, "idle": 100, "dead": -1}.items():
            row = {"host": "", "pid": 1, "slots": 2, "version": "", "seen_at": NOW}
            connection.execute(
                schema.workers.insert().values(id=name, alive_until=NOW + life, **row)
            )
    queue(database, add_user(database, "owner"), 3)
    claim(database, settings, "busy"), claim(database, settings, "busy")
    assert change(database, queueing.wake_ups_due, settings) == {"busy": 0, "idle": 1}
