"""Redis, PostgreSQL and the disk fail in the middle of the work, and come back."""

import re
from random import Random
from threading import Event, Thread

from redis import Redis

from tests.system.faults.story import ERASED, PHASES, Commands, Services, rest

FULL = "disk is full|No space left on device"
ROLES = dict(zip(PHASES, ("worker", "worker", "web", "worker", "web"), strict=True))


def spell(run, phase, role, at, begin, end, complaint, times=2):
    """A fault that lasts until it has been logged so many times, or until the phase has ended in spite of it."""
    has_begun, is_over = Event(), Event()
    enough = len(re.findall(complaint, run.site.log())) + times

    def last():
        while not is_over.wait(0.1) and not (
            has_begun.is_set() and len(re.findall(complaint, run.site.log())) >= enough
        ):
            pass
        if has_begun.is_set():
            end()

    (lasting := Thread(target=last)).start()
    assert run.do(phase, role, at, lambda *_: (begin(), has_begun.set()), lambda: (is_over.set(), lasting.join()))


def test_redis_is_flushed(deployment, redis):
    chance = Random(1)
    with deployment.run(Services) as run, Redis.from_url(redis.url) as client:
        for phase in PHASES:
            assert run.do(phase, "worker", run.moments(phase, "worker", chance, 5), lambda *_: client.flushall())


def test_redis_is_restarted(deployment, redis):
    chance = Random(2)
    with deployment.run(Services) as run:
        for phase, role in ROLES.items():
            spell(run, phase, role, run.moments(phase, role, chance), redis.stop, redis.start, "Connection refused", 1)


def test_the_database_is_away_for_a_while(deployment, postgresql):
    chance = Random(3)
    with deployment.run(Services) as run:
        for phase, role in ROLES.items():
            at = run.moments(phase, role, chance)
            spell(
                run, phase, role, at, postgresql.stop, postgresql.start, "Check DREAMDESK_DATABASE_URL and its server"
            )

        token = run.site.json("token")["token"]
        run.site.browser.headers["Authorization"] = f"Bearer {token}"
        postgresql.stop()
        try:
            answers = [
                run.site.request("GET", path) for path in ("/s/default/review/", "/api/v1/stores/default/recall?q=a")
            ]
            command = run.site.run("dream")
        finally:
            postgresql.start()
    assert [(each.status_code, "database is not available" in each.text) for each in answers] == [(503, True)] * 2
    assert (command.status, "Check DREAMDESK_DATABASE_URL and its server" in command.said()) == (1, True)


def test_a_command_names_a_full_disk_and_is_run_again(stage, disk):
    chance = Random(4)
    with stage.run(Commands, home=disk.home) as run:
        for phase in PHASES:
            for step in (1, *run.moments(phase, "command", chance)):
                run.site.gate.plan("command", [step], disk.fill)
                done = run.site.run(*run.story.commands[phase])
                disk.free()
                assert done.status == 0 or re.search(FULL, done.said() + done.said("out")), done.said()
                assert done.status or step > 1
            run.do(phase)


def test_git_waits_out_a_full_disk(deployment, disk):
    with deployment.run(Services, home=disk.home) as run:
        run.story.do("ingest")
        for phase in PHASES[1:-1]:
            # More often than a job has tries.
            spell(run, phase, "worker", [1], disk.fill, disk.free, FULL, times=4 if phase == "approval" else 1)
        assert re.search(f"Jobs must wait.*({FULL})", run.site.log())

        disk.fill()
        run.site.post("settings/erase/", {"phrases": "\n".join(ERASED), "store": "default", "confirm": 1})
        assert re.search(FULL, str(run.site.sql("SELECT problems FROM memoryapp_erasure")))
        disk.free()
        rest(run.site)
        assert run.site.json("receipts")[0]["verified"]
