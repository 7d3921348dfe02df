"""Helpers that the tests share."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import pytest

from tests.support.servers import free_port, new_database  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
MODEL = ROOT / ".tools" / "model"
RULE = "Always run the linter before you commit."
ON_POSTGRESQL = "TEST_SERVER_URL" in os.environ
OTHER_RULE = "Never push directly to the release branch."


def session(*said, id="s1", day=1, **fields):
    """A native transcript in which a person says these things, and the agent answers each."""
    messages = []
    for words in said:
        messages += [{"role": "user", "name": "Ines", "content": words}, {"role": "assistant", "content": "Noted."}]
    return {"id": id, "started_at": f"2026-03-{day:02}T09:00:00Z", "messages": messages, **fields}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def git(repository, *arguments):
    done = subprocess.run(["git", f"--git-dir={repository}", *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace").strip()


def tree(repository, branch="main"):
    names = git(repository, "ls-tree", "-rz", "--name-only", branch).split("\0")
    return {name: git(repository, "show", f"{branch}:{name}") + "\n" for name in names if name}


def program(*names):
    """Its path. Without it a test is skipped on a laptop, and fails under CI."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


class Desk:
    """The real command, in processes of its own, on its own home."""

    def __init__(self, folder, command=(sys.executable, ROOT / "manage.py"), *, embedded=False):
        self.folder, self.home, self.command = folder, folder / "a home?%20", list(command)
        self.env = {**os.environ, "HOME": str(folder), "DREAMDESK_HOME": str(self.home), "DREAMDESK_TICK_SECONDS": "1"}
        self.env.pop("DJANGO_SETTINGS_MODULE", None)
        if (server := self.env.pop("DREAMDESK_DATABASE_URL", None)) and not embedded:
            self.env["DREAMDESK_DATABASE_URL"] = new_database(server)

    def migrated(self):
        """Starts from a copy of an empty database."""
        self.home.mkdir(mode=0o700)
        if "DREAMDESK_DATABASE_URL" in self.env:
            self.env["DREAMDESK_DATABASE_URL"] = new_database(
                os.environ["DREAMDESK_DATABASE_URL"], template=empty_postgresql()
            )
        else:
            shutil.copy(empty_sqlite(), self.home / "dreamdesk.sqlite3")
        return self

    def sql(self, statement):
        if "DREAMDESK_DATABASE_URL" in self.env:
            import psycopg

            database = psycopg.connect(self.env["DREAMDESK_DATABASE_URL"])
        else:
            database = sqlite3.connect(self.home / "dreamdesk.sqlite3", timeout=30)
        with closing(database), database:
            result = database.execute(statement)
            return result.fetchall() if result.description else []

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [*self.command, *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, cwd=self.folder, text=True, start_new_session=True, **pipes)

    def run(self, *arguments):
        process = self.start(*arguments)
        output, errors = process.communicate(timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr + done.stdout
        return json.loads(done.stdout)

    @contextmanager
    def up(self, *arguments):
        """Yields the process, with the sign-in link that it printed as `link`."""
        with self.start("up", "--port", 0, *arguments) as process:
            try:
                links = (found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
                process.link = next(links, None) or pytest.fail(process.stderr.read())
                process.address = process.link.partition("/sign-in/")[0]
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def stored_bytes(self):
        parts = [path.read_bytes() for path in self.home.rglob("*") if path.is_file()]
        if "DREAMDESK_DATABASE_URL" in self.env:  # its rows; its files and its WAL are beyond an erasure's reach
            for [table] in self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
                parts.append(str(self.sql(f"SELECT * FROM {table}")).encode())
        for repository in self.home.glob("repositories/*.git"):
            parts.append(git(repository, "cat-file", "--batch-all-objects", "--batch").encode())
        return b"\n".join(parts).lower()


@cache
def empty_postgresql():
    """The name of a migrated database, to copy from."""
    return _migrate(embedded=False).env["DREAMDESK_DATABASE_URL"].rpartition("/")[2]


@cache
def empty_sqlite():
    """The file of a migrated database, to copy from."""
    return _migrate(embedded=True).home / "dreamdesk.sqlite3"


def _migrate(embedded):
    desk = Desk(Path(tempfile.mkdtemp(dir=os.environ["DREAMDESK_HOME"])), embedded=embedded)
    done = desk.run("shell", "-c", "from django.db import connection; connection.close()")
    assert done.returncode == 0, done.stderr
    return desk
