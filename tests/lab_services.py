"""Real PostgreSQL and Redis servers for the tests, on private ports and in a temporary folder."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest
import redis


def free_port():
    """Left in TIME_WAIT, so that the system hands it to nobody else before its server starts."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        listener.accept()[0].close()
        return listener.getsockname()[1]


def wait_until(condition, what, seconds=60, ignoring=()):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except ignoring:
            pass
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.03)


def program(name, package):
    """Debian keeps PostgreSQL's programs off the PATH."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=0)
    if not found:
        missing = f"{name} is not installed (Debian's package {package})"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    return str(found)


def unprivileged():
    """Arguments for Popen. PostgreSQL refuses to run as root."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class LabServices:
    def __init__(self):
        self._initdb = program("initdb", "postgresql")
        self._postgres_program = program("postgres", "postgresql")
        self._redis_program = program("redis-server", "redis-server")
        # Not under pytest's folder, which is closed to the account that runs PostgreSQL.
        self.folder = Path(tempfile.mkdtemp(prefix="entempo-lab-"))
        self._password = secrets.token_hex(8)
        self._postgres = self._redis = None
        self._postgres_port, self._redis_port = free_port(), free_port()
        self._brokers = 0

    def __enter__(self):
        try:
            self._create_cluster()
            self.start_postgres()
            self.start_redis()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop_redis()
        self.stop_postgres()
        shutil.rmtree(self.folder)

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self._database_url(name)

    def new_broker(self):
        self._brokers += 1
        return self._broker_url(self._brokers)

    def execute(self, statement):
        with psycopg.connect(self._database_url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def start_postgres(self):
        options = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"]
        arguments = ["-D", "cluster", "-p", self._postgres_port, *(f"--{o}" for o in options)]
        self._postgres = self._start(self._postgres_program, *arguments)
        wait_until(
            lambda: self.execute("SELECT 1"), "PostgreSQL", ignoring=psycopg.OperationalError
        )

    def stop_postgres(self):
        """As in a crash: the next start has to recover."""
        _stop(self._postgres, signal.SIGQUIT)

    def start_redis(self):
        arguments = ["--bind", "127.0.0.1", "--port", self._redis_port, "--save", ""]
        arguments += ["--databases", 1000, "--requirepass", self._password]
        self._redis = self._start(self._redis_program, *arguments)
        with redis.from_url(self._broker_url(0)) as client:
            wait_until(client.ping, "Redis", ignoring=redis.ConnectionError)

    def stop_redis(self):
        _stop(self._redis, signal.SIGKILL)

    def _create_cluster(self):
        (self.folder / "password").write_text(self._password)
        if owner := unprivileged():
            for path in (self.folder, self.folder / "password"):
                os.chown(path, owner["user"], owner["group"])
        arguments = ["--username=entempo", "--pwfile=password", "--auth=password", "--no-sync"]
        creation = self._start(
            self._initdb, *arguments, "--encoding=UTF8", "--no-locale", "cluster"
        )
        assert creation.wait() == 0, (self.folder / "log").read_text()

    def _start(self, *command):
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                list(map(str, command)), cwd=self.folder, stdout=log, stderr=log, **unprivileged()
            )

    def _database_url(self, name):
        return f"postgresql://entempo:{self._password}@127.0.0.1:{self._postgres_port}/{name}"

    def _broker_url(self, number):
        return f"redis://:{self._password}@127.0.0.1:{self._redis_port}/{number}"


def _stop(process, how):
    if process:
        process.send_signal(how)
        process.wait()
