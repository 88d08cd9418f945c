import pytest
import sqlalchemy as sa

from entempo_service import jobs
from entempo_service.database import schema
from tests.service.job_rows import add_dataset, add_job, add_user, change, claim, job_row, rows


@pytest.fixture
def owner(database):
    return add_user(database, "owner")


def statuses(job):
    return [entry["status"] for entry in job.history]


def test_an_overtaken_attempt_can_write_nothing(database, settings, owner):
    job_id = add_job(database, owner)
    overtaken = claim(database, settings)
    change(database, jobs.hand_back, sa.true(), "shut down")
    current = claim(database, settings)
    assert current.attempts == overtaken.attempts == 1
    change(database, jobs.renew, overtaken.lease, 1000, "stale", 0.5)
    for ending, *arguments in ([jobs.succeed], [jobs.fail, "code", ""], [jobs.split, [range(1)]]):
        with pytest.raises(jobs.LeaseLost):
            change(database, ending, overtaken.lease, *arguments)
    assert job_row(database, job_id) == current
    change(database, jobs.succeed, current.lease)
    change(database, jobs.cancel, job_id)
    assert statuses(job_row(database, job_id)) == ["queued", "running"] * 2 + ["succeeded"]


def test_a_reading_that_is_lost_three_times_fails_its_dataset(database, settings, owner):
    change(database, jobs.submit_reading, add_dataset(database, owner))
    for attempt in (1, 2, 3):
        assert claim(database, settings).attempts == attempt
        change(database, jobs.retry, sa.true(), "its process died")
    assert claim(database, settings) is None
    [dataset] = rows(database, schema.datasets)
    assert (dataset.status, dataset.error["code"]) == ("failed", "worker_lost")


def test_deleting_inputs_fails_unfinished_jobs_and_keeps_results(database, settings, owner):
    other, dataset = add_user(database, "other"), add_dataset(database, owner)
    fit = add_job(database, owner, dataset_id=dataset)
    change(database, jobs.succeed, claim(database, settings).lease)
    on_events = add_job(database, other, dataset_id=dataset)
    on_fit = add_job(database, other, dataset_id=dataset, fit_id=fit)
    change(database, jobs.delete_dataset, dataset)
    found = [job_row(database, job).status for job in (fit, on_events, on_fit)]
    assert found == ["succeeded", "failed", "queued"]
    change(database, jobs.delete, fit)
    assert {job.error["code"] for job in rows(database, schema.jobs)} == {"input_deleted"}


@pytest.fixture
def ensemble(database, settings, owner):
    job_id = add_job(database, owner)
    change(database, jobs.split, claim(database, settings).lease, [range(3), range(3, 4)])
    return job_id, claim(database, settings), claim(database, settings)


def test_an_ensemble_is_combined_after_its_last_share(database, settings, ensemble):
    job_id, first, second = ensemble
    change(database, jobs.succeed, second.lease)
    change(database, jobs.renew, first.lease, 10, "simulating", 1 / 3)
    assert job_row(database, job_id).step == "replicates: 2 of 4"
    assert claim(database, settings) is None
    change(database, jobs.succeed, first.lease)
    change(database, jobs.succeed, claim(database, settings).lease, summary={"replicates": 4})
    [job] = rows(database, schema.jobs)
    assert (job.id, job.status, job.summary) == (job_id, "succeeded", {"replicates": 4})


def test_a_failed_share_fails_the_ensemble_and_stops_the_others(database, ensemble):
    _, first, second = ensemble
    change(database, jobs.fail, first.lease, "unstable", "The model explodes.")
    [job] = rows(database, schema.jobs)
    assert (job.status, job.error["code"]) == ("failed", "unstable")
    with pytest.raises(jobs.LeaseLost):
        change(database, jobs.succeed, second.lease)


def test_shares_lost_together_fail_the_ensemble_once(database, settings, ensemble):
    for _ in range(jobs.MAX_ATTEMPTS):
        change(database, jobs.retry, sa.true(), "its worker died")
        claim(database, settings), claim(database, settings)
    assert statuses(job_row(database, ensemble[0])).count("failed") == 1
