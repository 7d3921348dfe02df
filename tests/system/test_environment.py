"""Dreamdesk finds its own data, whatever a project's shell or an agent has set. The sentences are model-written."""

import os
import shutil
import subprocess
import sys

import psycopg
import pytest
import redis
from mcp import StdioServerParameters

from reviewapp.installation.config import without_servers
from reviewapp.installation.environment import python_command
from tests.reviewapp.agents.support import contents, over_mcp, text_of
from tests.reviewapp.agents.test_connect import fire, registered, transcript
from tests.support.helpers import ON_POSTGRESQL, OTHER_RULE, RULE, Desk, program, session, wait_for, write
from tests.support.servers import PostgreSQL, Redis, new_database, postgres_program

pytestmark = pytest.mark.skipif(ON_POSTGRESQL, reason="it starts its own servers, so once is enough")
URL = "DREAMDESK_DATABASE_URL"
PASSWORD = "hunter2"  # the server trusts loopback, and ignores it


@pytest.fixture(scope="module")
def server():
    program(postgres_program("initdb"))
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="module")
def installed(server, tmp_path_factory):
    """A PostgreSQL installation that remembers one rule."""
    desk = Desk(tmp_path_factory.mktemp("installed"))
    desk.env[URL] = new_database(server.url).replace("@", f":{PASSWORD}@")
    desk.json("ingest", write(desk.folder / "s.json", session(RULE)))
    desk.json("dream"), desk.json("approve", "--all")
    return desk


@pytest.fixture
def company(installed, server, tmp_path):
    """A copy of it."""
    desk = Desk(tmp_path)
    shutil.copytree(installed.home, desk.home)
    desk.env[URL] = new_database(server.url, installed.env[URL].rpartition("/")[2]).replace("@", f":{PASSWORD}@")
    return desk


@pytest.fixture
def project_shell(server, tmp_path):
    """What a developer's project may have set. Its database is empty, and its modules fail."""
    for name in ("workers", "celery", "yaml", "filelock"):
        write(tmp_path / "src" / name / "__init__.py", "raise SystemExit('a module of the project')")
    return {
        "DATABASE_URL": new_database(server.url),
        "REDIS_URL": "nonsense",
        "DJANGO_SETTINGS_MODULE": "shop.settings",
        "PGOPTIONS": "-c search_path=shop",
        "GIT_DIR": str(tmp_path / "shop.git"),
        "GIT_PYTHON_GIT_EXECUTABLE": str(tmp_path / "no-git"),
        "PYTHONPATH": os.pathsep.join([str(tmp_path / "src"), *filter(None, [os.environ.get("PYTHONPATH")])]),
    }


def tables_in(url):
    with psycopg.connect(url) as database:
        return database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()


def remembered(desk):
    return [entry["text"] for entry in desk.json("entries") if entry["kind"] != "session"]


def test_a_projects_variables_and_modules_steer_no_command(desk, project_shell, tmp_path):
    desk.env |= project_shell
    desk.json("ingest", write(desk.folder / "s.json", session(RULE)))
    desk.json("dream"), desk.json("approve", "--all")
    assert desk.sql(f"SELECT count(*) FROM memoryapp_entryrevision WHERE text = '{RULE}'") == [(1,)]
    assert (tables_in(project_shell["DATABASE_URL"]), (tmp_path / "shop.git").exists()) == ([], False)


def test_a_projects_broker_gets_no_job(desk):
    program("redis-server")
    with Redis() as theirs:
        names = ("REDIS_URL", "BROKER_URL", "CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL")
        desk.env |= dict.fromkeys(names, theirs.url) | {"APP": "shop", "CELERY_LOADER": "shop.Loader"}
        desk.json("ingest", write(desk.folder / "s.json", session(RULE)))
        desk.sql("UPDATE memoryapp_store SET next_night_at = '2020-01-01 00:00:00'")
        with desk.up():
            wait_for(lambda: desk.sql("SELECT 1 FROM memoryapp_job WHERE task = 'night' AND attempt > 0"))
        with redis.Redis.from_url(theirs.url) as client:
            assert client.info()["total_connections_received"] == 1  # this one


def test_the_database_may_be_named_in_config_toml(company, project_shell):
    write(company.home / "config.toml", f'database_url = "{company.env.pop(URL)}"\n')
    company.env |= project_shell
    assert remembered(company) == [RULE]


@pytest.mark.parametrize("left_by", ["this release", "0.4", "0.4, with a stray SQLite file"])
def test_a_postgresql_folder_refuses_to_start_on_sqlite(company, left_by):
    url, file = company.env.pop(URL), company.home / "dreamdesk.sqlite3"
    if "0.4" in left_by:
        (company.home / "database.kind").unlink()
    if "stray" in left_by:
        (other := company.folder / "other").mkdir()
        shutil.copy(Desk(other).migrated().home / file.name, file)
    company.env["DATABASE_URL"], repositories = url, sorted((company.home / "repositories").rglob("*"))
    for _ in range(2):
        done = company.run("ingest", write(company.folder / "s2.json", session(OTHER_RULE, id="s2")))
        assert (done.returncode, URL in done.stderr, done.stderr.count("\n")) == (1, True, 1)
    assert (file.exists(), sorted((company.home / "repositories").rglob("*"))) == ("stray" in left_by, repositories)
    company.env[URL] = url
    assert remembered(company) == [RULE]


def test_an_empty_sqlite_folder_of_0_4_opens(desk):
    desk.json("status")
    (desk.home / "database.kind").unlink()
    assert remembered(desk) == []


def test_a_first_start_that_fails_leaves_the_folder_free(tmp_path, server):
    desk = Desk(tmp_path)
    desk.env[URL] = f"{server.url}_mistyped"
    assert desk.run("status").returncode == 1
    del desk.env[URL]
    assert desk.run("showmigrations", "sessions").returncode == 0  # it opens SQLite, and spares the migrations


@pytest.mark.parametrize("connected_by", ["this release", "0.4"])
def test_hooks_and_mcp_find_the_data_in_any_environment(company, project_shell, connected_by):
    company.json("connect", "codex", "--yes", "--wait", 120)
    if connected_by == "0.4":
        (company.home / "hook-settings.json").unlink()
        company.json("status")  # the upgrade step
    server, hooks = registered(company.folder, "codex")
    if connected_by == "0.4":
        server["args"] = [argument for argument in server["args"] if argument != "-E"]
        hooks = {event: {"command": hook["command"].replace(" -E ", " ")} for event, hook in hooks.items()}
    assert PASSWORD not in str(contents(company.folder / ".codex"))
    assert (company.home / "hook-settings.json").stat().st_mode & 0o077 == 0

    elsewhere = {URL: project_shell["DATABASE_URL"], "DREAMDESK_HOME": str(company.folder / "elsewhere")}
    env = project_shell | elsewhere | {name: company.env[name] for name in ("HOME", "KF_RULE_CACHE_DIR")}
    assert RULE in fire(hooks["SessionStart"], env, cwd=company.folder)["additionalContext"]
    started = StdioServerParameters(command=server["command"], args=server["args"], env=env, cwd=company.folder / "src")
    assert RULE in text_of(over_mcp(started, ("recall", {"query": "linter"}))[0])
    fire(hooks["SessionEnd"], env, transcript_path=transcript(company.folder / "s2.jsonl", "codex", OTHER_RULE))
    folder = company.home / "connections" / "codex"
    wait_for(lambda: any(folder.glob("sent/*")) and not any(folder.glob("waiting/*")), 120)
    assert (len(company.json("sources")), tables_in(project_shell["DATABASE_URL"])) == (2, [])
    assert not (company.folder / ".cache" / "dreamdesk" / "models").exists(), "the model is off for hooks too"

    company.json("connect", "codex", "--remove", "--yes")
    assert PASSWORD.encode() not in company.stored_bytes()


def test_the_hooks_module_runs_in_a_project_that_has_modules_of_the_same_names(desk, project_shell):
    desk.json("connect", "codex", "--yes")
    write(desk.folder / "src" / "json.py", "raise SystemExit('a module of the project')")
    command = [sys.executable, "-m", "reviewapp.agents.hooks", "mcp", desk.home / "connections" / "codex"]
    done = subprocess.run(command, cwd=desk.folder / "src", env=desk.env, input=b"", capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_installed_dreamdesk_starts_pythons_that_ignore_its_variables(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    assert subprocess.run([*python_command(), "-c", "import json"]).returncode == 0


def test_settings_for_another_installation_name_no_server():
    written = b'# Ours\nzone = "UTC"\ndatabase_url = "postgresql://a@b/c"\nredis_url = "redis://b"\n'
    assert without_servers(written) == b'# Ours\nzone = "UTC"\n'
