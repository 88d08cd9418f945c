"""The Compose file is valid, and its commands work as plain processes. No container runs here."""

import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from entempo_service.settings import Settings
from tests.lab_services import program
from tests.live_server import ENTEMPO
from tests.service.running_jobs import small_fit

ROOT = Path(__file__).parents[2]
SECRETS = {"POSTGRES_PASSWORD": "one", "REDIS_PASSWORD": "two", "ENTEMPO_ADMIN_TOKEN": "three"}


def compose_config(folder, secrets):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in secrets.items()))
    command = [program("docker-compose", "docker-compose"), "config"]
    return subprocess.run(command, cwd=folder, env={}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    done = compose_config(tmp_path_factory.mktemp("compose"), SECRETS | {"ENTEMPO_WORKERS": "7"})
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_only_the_api_is_published_and_every_lasting_part_is_checked(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert "127.0.0.1" in str(services["api"]["ports"])
    assert [name for name, service in services.items() if "healthcheck" not in service] == [
        "migrate"
    ]


def test_every_setting_reaches_the_containers(services):
    fixed_in_the_image = {"data_dir", "host", "port"}
    names = {
        f"ENTEMPO_{name.upper()}" for name in Settings.model_fields.keys() - fixed_in_the_image
    }
    assert services["worker"]["environment"].keys() == names
    assert services["worker"]["environment"]["ENTEMPO_WORKERS"] == "7"


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(tmp_path, missing):
    done = compose_config(tmp_path, {k: v for k, v in SECRETS.items() if k != missing})
    assert done.returncode != 0
    assert "set it in .env" in done.stderr


def test_the_commands_and_health_checks_work_as_plain_processes(services, install):
    commands = {name: services[name]["command"][1:] for name in ("migrate", "api", "worker")}
    checks = [services[name]["healthcheck"]["test"][2:] for name in ("api", "worker")]
    with closing(install("lab")) as server:
        server.command(*commands["migrate"])
        assert [server.command(*check, check=False).returncode for check in checks] == [1, 1]
        # Each part has a folder of its own, as in a container.
        parts = [
            server.start(*commands[name], data_dir=server.folder / name)
            for name in ("api", "worker")
        ]
        server.wait_until_ready(*parts)
        for check in checks:
            server.command(*check)
        small_fit(server.admin)
        backup_steps(server)


def backup_steps(server):
    """The manual's, with a folder in place of the container."""
    manual = (ROOT / "docs/lab-server.md").read_text().partition("### Under Compose")[2]
    steps = (
        manual.split("```")[1].removeprefix("sh").replace("docker compose exec -T api", "inside")
    )
    (server.folder / "container").mkdir()
    script = f'PATH={Path(ENTEMPO).parent}:$PATH; inside() {{ (cd container; "$@"); }}\n'
    script += steps.replace("restore in", "restore --replace in")
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(
        command, cwd=server.folder, env=server.environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "datasets: 1, jobs: 1" in done.stdout, done.stderr
    assert (server.folder / "lab.backup").stat().st_mode & 0o777 == 0o600
    assert list((server.folder / "container").iterdir()) == []
