"""`entempo user`, `backup` and `restore`, beside a running server."""

from contextlib import closing

import pytest

from entempo_engine.errors import InputError
from entempo_service import jobs
from entempo_service.database import schema, storage
from entempo_service.server import backup
from tests.service.job_rows import add_dataset, add_job, add_user, change, claim, job_row, rows
from tests.service.running_jobs import small_fit, tables_of
from tests.service.test_effects_jobs import MODEL, attached


def test_users_are_managed_from_the_shell(embedded_server):
    def user(*arguments):
        return embedded_server.command("user", *arguments).stdout.strip()

    def is_valid(token):
        return embedded_server.caller(token).get("/v1/jobs").is_success

    lost = user("add", "[red]Åsa", "--admin")
    assert is_valid(lost)
    new = user("reset-token", "[red]åsa")
    assert (is_valid(lost), is_valid(new)) == (False, True)
    user("disable", "[red]Åsa")
    assert not is_valid(new)
    assert ["[red]Åsa", "admin", "disabled"] in [
        line.split()[:3] for line in user("list").split("\n")
    ]
    user("enable", "[red]Åsa")
    assert is_valid(new)


def test_a_live_lab_moves_from_sqlite_to_postgres(embedded_server, install, tmp_path):
    server = embedded_server
    user, file = server.new_user(), tmp_path / "lab.backup"
    fit = small_fit(user)
    job = user.run("simulate", fit=fit, seed=1)
    grown = attached(user)
    effects = user.run("effects", grown, follow=True, **MODEL)
    user.append(grown, b"source target time\nn0 late 99999\n")
    rerun = {"id": user.latest(effects)["latest"]["job"]}
    server.command("backup", file)
    assert [path.name for path in tmp_path.iterdir()] == [file.name]
    assert file.stat().st_mode & 0o077 == 0

    with closing(install("lab", rerun_delay_seconds=0.2)) as moved:
        moved.serve()
        moved.command("restore", file)
        same_user = moved.caller(user.token)
        assert same_user.job(job) == user.job(job)
        assert same_user.result(job) == user.result(job)
        assert tables_of(same_user, job) == tables_of(user, job)
        again = same_user.run("simulate", fit=fit, seed=1)
        assert tables_of(same_user, again) == tables_of(user, job)
        assert same_user.events(grown) == user.events(grown)
        repeated = same_user.run("effects", grown, **user.job(rerun)["params"])
        assert tables_of(same_user, repeated) == tables_of(user, rerun)
        same_user.append(grown, b"source target time\nn1 late 99999\n")
        assert same_user.latest(effects)["latest"]["dataset_version"] == 3
        assert moved.admin.get("/v1/jobs").is_success


def test_a_restore_replaces_only_when_told_and_queues_running_jobs_again(
    database, settings, tmp_path
):
    owner, file = add_user(database, "owner"), tmp_path / "backup"
    kept = add_dataset(database, owner)
    change(database, jobs.delete_dataset, add_dataset(database, owner))
    running = add_job(database, owner)
    lease = claim(database, settings).lease
    assert backup.create(database, file) == {"users": 1, "datasets": 1, "jobs": 1}
    with pytest.raises(InputError, match="already exists"):
        backup.create(database, file)

    add_dataset(database, add_user(database, "later"))
    with pytest.raises(InputError, match="--replace"):
        backup.restore(database, file, tmp_path, replace=False)
    backup.restore(database, file, tmp_path, replace=True)
    assert [user.name for user in rows(database, schema.users)] == [owner]
    assert [blob.id for blob in rows(database, schema.blobs)] == [kept]
    assert storage.read(database, kept, storage.UPLOAD) == b"a b 1"
    assert (job_row(database, running).status, job_row(database, running).attempts) == ("queued", 0)
    with pytest.raises(jobs.LeaseLost):
        change(database, jobs.succeed, lease)


def test_a_damaged_backup_changes_nothing(database, tmp_path):
    file = tmp_path / "backup"
    dataset = add_dataset(database, add_user(database, "owner"))
    backup.create(database, file)
    whole = file.read_bytes()
    for damaged in (whole[: len(whole) // 2], b"", b"a b 1\n" * 1000):
        file.write_bytes(damaged)
        with pytest.raises(InputError, match="cannot be read as an Entempo backup"):
            backup.restore(database, file, tmp_path, replace=True)
    assert storage.read(database, dataset, storage.UPLOAD) == b"a b 1"
