"""Ways for one client to occupy a test's own server, and tables that are large enough to matter."""

import resource
import socket
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import msgspec
import numpy as np
import psutil
import pyarrow as pa

from entempo_service.database import results, schema, storage
from tests.service.replies import FIT


@contextmanager
def left_open(server, message, count):
    """Connections that send the message, and then neither send, read nor close."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.socket()) for _ in range(count)]
        for connection in connections:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.settimeout(30)
            connection.connect(("127.0.0.1", httpx.URL(server.url).port))
            connection.sendall(message)
        yield connections


def request(line, token="none", body=b"", **headers):
    fields = {"Host": "test", "Authorization": f"Bearer {token}"} | headers
    head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"{line} HTTP/1.1\r\n{head}\r\n".encode() + body


def wide_table(rows, columns):
    values = np.random.default_rng(0).random((columns, rows))
    return pa.table({f"c{k}": column for k, column in enumerate(values)})


def served_table(server, user, table):
    """The path of this table, which is added to a small fit's result."""
    job = user.run("fit", user.upload(), **FIT)
    with server.database.read() as connection:
        fitted = connection.execute(schema.jobs.select().filter_by(id=job["id"])).one().result_id
    overview = results.overview(server.database, fitted)
    tables = {
        name: storage.StoredTable(server.database, fitted, results.table_part(name)).read()
        for name in overview["tables"]
    } | {"planted": table}
    overview = overview | {"tables": overview["tables"] | {"planted": results.describe(table)}}
    with storage.BlobWriter(server.database) as blob:
        blob.add(results.OVERVIEW, [msgspec.json.encode(overview)])
        for name, whole in tables.items():
            for start, rows in storage.in_chunks(whole):
                blob.add_rows(results.table_part(name), start, rows)
        with server.database.write() as connection:
            own = schema.jobs.update().filter_by(id=job["id"])
            connection.execute(own.values(result_id=blob.publish(connection)))
    return f"/v1/jobs/{job['id']}/tables/planted"


def api_process(supervisor):
    family = psutil.Process(supervisor.pid).children(recursive=True)
    return next(p for p in family if "http_server" in str(p.cmdline()) and not p.children())


def peak_bytes(process, reset=False):
    """The most memory that it has held since the last reset, by the kernel's count."""
    folder = Path(f"/proc/{process.pid}")
    if reset:
        (folder / "clear_refs").write_text("5")
    return 1024 * int((folder / "status").read_text().partition("VmHWM:")[2].split()[0])
