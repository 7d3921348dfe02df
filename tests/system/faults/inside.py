"""What runs inside each process of a fault test: the real command, which asks the gate before each of its steps.

A step is a write to the database, either side of a commit, a start of Git, or the move or removal of a repository.
Start-up and a worker's ticks have none, so whatever happens at a step happens in the middle of the work.
"""

import os
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

# Loaded once, in the process that the others are forked from. None of them reads a setting.
LIBRARIES = [
    *("django.db.models", "django.core.asgi", "psycopg", "numpy", "git", "pytest"),
    *("celery.apps.worker", "celery.apps.beat", "celery.bin.celery", "celery.worker.consumer"),
    *("kombu.transport.redis", "kombu.transport.sqlalchemy", "uvicorn", "mcp.server", "anthropic", "requests"),
    *("authlib.integrations.requests_client", "markdown", "bleach", "prometheus_client", __name__),
]


def run(arguments, env, output, gate_port):
    from django.conf import settings

    assert not settings.configured, "one of the LIBRARIES has read the settings"
    os.setsid()
    os.environ.clear()
    os.environ.update(env)
    os.chdir(env["HOME"])
    time.tzset()
    for descriptor, suffix in ((1, "out"), (2, "err")):
        os.dup2(os.open(f"{output}.{suffix}", os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    if clock := env.get("TEST_CLOCK"):
        _follow(Path(clock))
    _ask_before_steps(arguments[0], gate_port)
    from reviewapp.project.cli import main

    sys.exit(main(arguments))


def _ask_before_steps(command, gate_port):
    from celery import current_task, signals
    from django.db.backends.base.base import BaseDatabaseWrapper
    from django.db.backends.utils import CursorWrapper

    role = {"worker": "worker", "beat": "beat", "web": "web", "up": "web"}.get(command, "command")

    def tell(what):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", gate_port)) as gate:
            gate.sendall(f"{role} {os.getpid()} {what}\n".encode())
            gate.recv(1)

    def step(what):
        if role != "worker" or (current_task and current_task.name == "dreamdesk.run_job"):
            tell(what)

    def execute(cursor, sql, *arguments, real=CursorWrapper._execute_with_wrappers, **options):
        if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "VACUUM", "PRAGMA wal_checkpoint")):
            step(" ".join(sql.split()[:3]))
        return real(cursor, sql, *arguments, **options)

    def commit(connection, real=BaseDatabaseWrapper.commit):
        step("COMMIT")
        real(connection)
        step("committed")

    def audit(event, arguments):
        if event in ("subprocess.Popen", "os.rename", "shutil.rmtree") and "repositories" in str(arguments[:2]):
            step(event)

    CursorWrapper._execute_with_wrappers, BaseDatabaseWrapper.commit = execute, commit
    sys.addaudithook(audit)
    signals.task_postrun.connect(lambda task, **_: task.name == "dreamdesk.tick" and tell("tick"), weak=False)


def _follow(clock):
    """Sets this process's clock to the time in the file, whenever that changes, and surely before a task."""
    import time_machine
    from celery import signals

    def look(**_):
        nonlocal seen
        with looking:
            if (now := clock.read_text()) != seen:
                traveller.move_to(float(seen := now))

    def keep_looking():
        while True:
            look()
            time.sleep(0.1)

    seen, looking = clock.read_text(), threading.Lock()
    traveller = time_machine.travel(float(seen)).start()
    signals.task_prerun.connect(look, weak=False)
    threading.Thread(target=keep_looking, daemon=True).start()
