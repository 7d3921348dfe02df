"""The Compose file's processes, on real PostgreSQL and Redis. Those that need no disk get a folder of their own."""

import json
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import requests
import yaml

from tests.support.helpers import ROOT, RULE, Desk, git, program, session, wait_for
from tests.support.servers import PostgreSQL, Redis, postgres_program


def test_a_night_and_an_approval_through_separate_processes(tmp_path):
    program("redis-server"), program(postgres_program("initdb"))
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    with ExitStack() as stack:
        servers = {
            "DREAMDESK_DATABASE_URL": stack.enter_context(PostgreSQL()).url,
            "DREAMDESK_REDIS_URL": stack.enter_context(Redis()).url,
        }
        desks, processes = {}, {}
        for name, service in services.items():
            if "build" in service:
                folder = tmp_path / ("shared" if name in ("web", "git") else name)
                folder.mkdir(exist_ok=True)
                desk = desks[name] = Desk(folder, embedded=True)
                desk.env |= service["environment"] | servers | {"DREAMDESK_LOG_LEVEL": "info"}
                command = ["web", "--port", 0, "--json"] if name == "web" else service["command"]
                processes[name] = stack.enter_context(desk.start(*command))  # all at once, on an empty database
                stack.callback(processes[name].kill)

        desk, address = desks["web"], json.loads(processes["web"].stdout.readline())["url"]
        api = stack.enter_context(closing(requests.Session()))
        api.headers["Authorization"] = f"Bearer {desk.json('token')['token']}"
        store = f"{address}/api/v1/stores/default"
        api.post(f"{store}/sources", json=session(RULE)).raise_for_status()
        desk.sql(f"UPDATE memoryapp_store SET next_night_at = '{datetime.now(UTC) - timedelta(minutes=1):%F %T}'")
        [[branch]] = wait_for(
            lambda: desk.sql("SELECT branch FROM reviewapp_dream WHERE state = 'done' AND commit != ''"), 180
        )
        [repository] = desk.home.glob("repositories/*.git")
        assert RULE in git(repository, "log", "--patch", branch)

        desk.json("approve", "--all")
        assert [entry["text"] for entry in api.get(f"{store}/recall", params={"q": "linter"}).json()] == [RULE]
        assert api.get(f"{address}/health").json()["last_good_night"]
        assert desk.json("verify") == {"findings": []}

        tasks = {}
        for name, process in processes.items():
            process.terminate()
            lines = [json.loads(line) for line in process.communicate(timeout=60)[1].splitlines()]
            assert [line for line in lines if line["level"] == "error"] == []
            tasks[name] = {line.get("task") for line in lines}
        assert {"analyze", "organize"} <= tasks["analysis"] - tasks["git"]
        assert {"night", "project"} <= tasks["git"] - tasks["analysis"]
        assert not (desks["analysis"].home / "repositories").exists()


def test_a_long_queue_holds_back_only_its_own_jobs(tmp_path):
    program("redis-server")
    code = """
from memoryapp.accounts.stores import ensure_store
from workers.celery import *
store = ensure_store("default")
Job.objects.all().delete()
lost = [store.jobs.create(task=task) for task in ("analyze", "project")]
for _ in range(BACKLOG - 1): send_job(0, "analyze")
print(is_backlogged()); send_job(0, "analyze"); print(is_backlogged())
tick()
print(*(Job.objects.get(pk=job.pk).announced_at is not None for job in lost))
"""
    with Redis() as redis:
        desk = Desk(tmp_path, embedded=True).migrated()
        desk.env["DREAMDESK_REDIS_URL"] = redis.url
        assert desk.run("shell", "-v", 0, "-c", code).stdout.split() == ["False", "True", "False", "True"]

    desk.sql("UPDATE memoryapp_store SET next_night_at = '2020-01-01 00:00:00'")
    desk.run("shell", "-v", 0, "-c", "from workers.celery import tick; tick()")
    assert desk.sql("SELECT count(*) FROM memoryapp_job WHERE task = 'night'") == [(1,)], "a night starts without Redis"
