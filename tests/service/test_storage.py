import numpy as np
import pyarrow as pa
import pytest

from entempo_service import jobs
from entempo_service.database import schema, storage
from entempo_service.errors import Refusal
from tests.service.job_rows import add_dataset, add_user, change, rows


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(storage, "CHUNK_BYTES", 1000)


@pytest.fixture
def owner(database):
    return add_user(database, "owner")


def noise(size):
    return np.random.default_rng(size).bytes(size)


def add_upload(database, owner, *pieces):
    return add_dataset(database, owner, lambda blob: blob.add(storage.UPLOAD, pieces))


def add_table(database, owner, table):
    def fill(blob):
        for start, piece in storage.in_chunks(table):
            blob.add_rows("table", start, piece)

    return storage.StoredTable(database, add_dataset(database, owner, fill), "table")


def test_bytes_come_back_however_they_were_cut(database, owner):
    rng = np.random.default_rng(0)
    for size in (0, 1, 999, 1000, 1001, 2000, 7777):
        content, cuts = noise(size), sorted(rng.integers(size + 1, size=4))
        pieces = [content[a:b] for a, b in zip([0, *cuts], [*cuts, size], strict=True)]
        assert storage.read(database, add_upload(database, owner, *pieces), "upload") == content


def test_any_rows_of_a_table_come_back_from_their_chunks_alone(database, owner):
    labels = pa.DictionaryArray.from_arrays(np.arange(700) % 3, ["a", "\0", "é"])
    table = pa.table({"node": labels, "n": np.arange(700), "nothing": pa.nulls(700)})
    stored, everything = add_table(database, owner, table), table.to_pylist()
    assert len(list(stored.pieces())) > 10
    assert stored.read().to_pylist() == everything
    for start, count in np.random.default_rng(0).integers(0, 800, (30, 2)).tolist():
        assert stored.read(start, start + count).to_pylist() == everything[start : start + count]
    assert len(list(stored.pieces(350, 355))) <= 2


def test_an_empty_table_keeps_its_columns(database, owner):
    table = pa.table({"node": pa.array([], pa.string())})
    assert add_table(database, owner, table).read() == table


def test_sweeping_frees_only_what_nothing_needs(database, owner):
    kept, deleted = (add_upload(database, owner, noise(size)) for size in (5000, 40_000))
    change(database, jobs.delete_dataset, deleted)
    with storage.BlobWriter(database) as draft:
        draft.add("upload", [noise(5000)])
        storage.sweep(database)
        assert {chunk.blob_id for chunk in rows(database, schema.chunks)} == {kept, draft.id}
    storage.sweep(database)
    assert [blob.id for blob in rows(database, schema.blobs)] == [kept]
    assert storage.read(database, kept, "upload") == noise(5000)


def test_a_draft_whose_writer_died_is_swept_and_cannot_be_published(database):
    draft = storage.BlobWriter(database)
    draft.add("upload", [noise(5000)])
    with database.write() as connection:
        connection.execute(schema.blobs.update().values(draft_until=1.0))
    storage.sweep(database)
    assert rows(database, schema.chunks) == []
    with pytest.raises(Refusal, match="stood still"):
        change(database, draft.publish)


def test_reading_what_is_being_deleted_fails_rather_than_ends_early(database, owner):
    blob_id = add_upload(database, owner, noise(40_000))
    pieces = storage.read_pieces(database, blob_id, "upload")
    next(pieces)
    change(database, jobs.delete_dataset, blob_id)
    assert storage.sweep(database, seconds=0), "some chunks should remain"
    with pytest.raises(storage.Gone):
        storage.read(database, blob_id, "upload")
    with pytest.raises(storage.Gone):
        list(pieces)


def test_the_quota_counts_a_users_own_stored_bytes(database, settings, owner):
    small = add_user(database, "small", max_storage_bytes=6000)
    add_upload(database, owner, noise(9000))
    dataset = add_upload(database, small, noise(5000))
    assert 5000 <= change(database, storage.used_bytes, small) < 5200
    change(database, storage.check_quota, settings, small, 700)
    with pytest.raises(Refusal, match=r"about 1.1 KiB .* \d+ B left of your quota of 5.9 KiB"):
        change(database, storage.check_quota, settings, small, 1100)
    change(database, jobs.delete_dataset, dataset)
    assert change(database, storage.used_bytes, small) == 0
