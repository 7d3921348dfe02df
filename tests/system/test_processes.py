"""The real command, worker, beat and brokers, each in a process of its own."""

import os
import signal
import socket
import subprocess
import urllib.request
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.helpers import OTHER_RULE, RULE, Desk, program, session, wait_for, write
from tests.support.servers import Redis


def group(process):
    """The live processes that `up` has started, and itself, by id."""
    listed = subprocess.run(["ps", "-Aww", "-o", "pid=,pgid=,stat=,args="], capture_output=True, text=True, check=True)
    rows = (line.split(None, 3) for line in listed.stdout.splitlines())
    return {int(pid): command for pid, pgid, state, command in rows if int(pgid) == process.pid and state[0] != "Z"}


@pytest.fixture(params=["embedded", "redis"])
def broker(request, desk):
    if request.param == "embedded":
        yield
        return
    program("redis-server")
    with Redis() as server:
        desk.env["DREAMDESK_REDIS_URL"] = server.url
        yield


def test_beat_and_the_worker_make_up_a_missed_night(desk, broker, tmp_path):
    write(tmp_path / "watched" / "s.json", session(RULE))
    desk.json("watch", tmp_path / "watched")
    desk.sql(f"UPDATE memoryapp_store SET next_night_at = '{datetime.now(UTC) - timedelta(hours=1):%F %T}'")
    with desk.up() as up:
        wait_for(lambda: desk.sql("SELECT 1 FROM reviewapp_dream WHERE \"commit\" != ''"))
        assert desk.json("changes")[0]["text"] == RULE
        assert desk.json("status")["last_night"]["outcome"] == "dreamed"

        desk.json("ingest", write(tmp_path / "more.json", session(OTHER_RULE, id="s2")))
        assert desk.json("dream")["sources"] == 1
        assert desk.json("verify") == {"findings": []}
        up.terminate()
        assert (up.wait(30), up.stderr.read(), group(up)) == (0, "", {})
    assert all(b"linter" not in path.read_bytes() for path in desk.home.glob("broker*"))


def test_a_dead_worker_is_started_again_and_none_outlives_up(desk):
    def workers():
        return {pid for pid, command in group(up).items() if command.endswith("celery-worker")}

    with desk.up() as up:
        with urllib.request.urlopen(f"{up.address}/healthz") as health:
            assert health.status == 200
        assert "already running" in desk.run("up").stderr
        [worker] = wait_for(workers)
        os.kill(worker, signal.SIGKILL)
        wait_for(lambda: workers() - {worker})
        up.kill()
        wait_for(lambda: not group(up))


def test_ctrl_c_stops_everything_quietly_even_at_the_start(desk):
    with desk.up() as up:
        os.killpg(up.pid, signal.SIGINT)
        assert (up.wait(30), up.stderr.read(), group(up)) == (0, "", {})


def test_a_port_in_use_is_named(desk):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = desk.run("up", "--port", port := taken.getsockname()[1])
    assert (done.returncode, f"Port {port} cannot be used" in done.stderr) == (1, True)


def test_a_killed_dream_is_taken_over_and_repeats_nothing(desk, tmp_path):
    for number in range(150):
        write(
            tmp_path / "in" / f"{number}.json", session(f"Always run check{number} before you commit.", id=f"s{number}")
        )
    desk.json("ingest", tmp_path / "in")
    with desk.start("dream") as killed:
        wait_for(lambda: desk.sql("SELECT 1 FROM reviewapp_reading WHERE state = 'read'"))
        killed.kill()
    desk.json("dream")
    claims = [change["text"] for change in desk.json("changes") if change["op"] != "record"]
    assert len(claims) == len(set(claims)) == 150
    assert desk.sql("SELECT count(*) FROM reviewapp_dream") == [(1,)]
    assert desk.json("verify") == {"findings": []}


def test_commands_at_once_on_a_new_private_home(tmp_path):
    desk = Desk(tmp_path)
    path = write(tmp_path / "s.json", session(RULE))
    processes = [desk.start("ingest", path) for _ in range(3)]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 3
    assert [source["turns"] for source in desk.json("sources")] == [2]
    assert {path.stat().st_mode & 0o077 for path in (desk.home, *desk.home.iterdir())} == {0}


def test_data_from_a_newer_release_is_refused(desk):
    desk.json("status")
    desk.sql("INSERT INTO django_migrations (app, name, applied) VALUES ('memoryapp', '9999_future', '2030-01-01')")
    done = desk.run("status")
    assert (done.returncode, "newer Dreamdesk" in done.stderr) == (1, True)
