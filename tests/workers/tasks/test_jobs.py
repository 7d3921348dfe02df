import errno
import sqlite3
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import DATABASE_AWAY, DISK_FULL, DreamdeskError, outage
from memoryapp.db.jobs import LEASE, SHARE, LeaseLost, announce_next, claim, request_jobs, take_over
from memoryapp.models import Source
from memoryapp.rows.revisions import states
from reviewapp.auditing.json_shapes import dream_json
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.review.decisions import pending_changes, reject
from tests.support.helpers import OTHER_RULE, RULE, session, wait_for
from workers import runner
from workers.analyzers import builtin
from workers.organizer import job as publishing
from workers.tasks.analyze import run as run_analysis


@pytest.fixture
def dream(store, hand_in, monkeypatch):
    monkeypatch.setattr(runner, "RETRY_DELAY", timedelta(0))
    hand_in(session(RULE), session(OTHER_RULE, id="s2", day=2))
    return start_dream(store, actor=OPERATOR)


def proposed(store):
    return [change.text for change in pending_changes(store).exclude(op="record")]


def job_ids(store):
    return list(store.jobs.filter(task="analyze").order_by("pk").values_list("pk", flat=True))


def test_a_job_is_held_by_one_until_its_lease_runs_out(store, dream):
    job_id = job_ids(store)[0]
    first = claim(job_id)
    assert claim(job_id) is None
    with time_machine.travel(timezone.now() + LEASE * 2):
        second = claim(job_id)
    with pytest.raises(LeaseLost):
        run_analysis(first)
    assert not dream.readings.filter(state="read").exists()
    run_analysis(second)
    assert dream.readings.filter(state="read").count() == 1


def test_a_new_dream_takes_over_at_once_and_keeps_finished_work(store, dream, hand_in):
    done, held = job_ids(store)
    runner.run_job(done)
    dead_workers = claim(held)
    hand_in(session(RULE, "Never commit generated files."))
    again = start_dream(store, actor=OPERATOR)
    runner.finish_dream(again)
    assert (again.pk, again.attempt, store.jobs.get(pk=done).attempt) == (dream.pk, 2, 1)
    assert sorted(proposed(store)) == [RULE, "Never commit generated files.", OTHER_RULE]
    assert not Source.objects.unread().exists()
    with pytest.raises(LeaseLost):
        run_analysis(dead_workers)


@pytest.mark.parametrize("order", [1, -1])
def test_neither_the_order_of_jobs_nor_a_repeated_message_matters(store, dream, order):
    for job_id in job_ids(store)[::order] * 2:
        runner.run_job(job_id)
    assert Source.objects.unread().count() == 2  # turns count as read only once they are published
    runner.finish_dream(dream)
    assert proposed(store) == [RULE, OTHER_RULE]


def test_turns_that_arrive_during_a_dream_stay_unread(store, dream, hand_in, dream_over):
    hand_in(session(RULE, "Never commit generated files."))
    runner.finish_dream(dream)
    assert [change.text for change in dream_over()] == ["Never commit generated files."]
    assert len(states(pending_changes(store).filter(text=RULE))[0].evidence) == 1


def test_a_failing_source_stays_unread_and_the_others_go_on(store, dream, monkeypatch):
    real = builtin.analyze

    def analyze(transcript, first_unread):
        if transcript.external_id == "s1":
            raise ValueError(transcript.turns[0].text)
        return real(transcript, first_unread)

    monkeypatch.setattr(builtin, "analyze", analyze)
    runner.finish_dream(dream)
    [error] = dream_json(dream)["errors"]
    assert proposed(store) == [OTHER_RULE]
    assert Source.objects.unread().get().pk == error["source"]
    assert "ValueError" in error["message"]
    assert "linter" not in error["message"]


def test_a_failing_organizer_publishes_nothing(store, dream, monkeypatch):
    monkeypatch.setattr(publishing, "assess", lambda *_: 1 / 0)
    runner.finish_dream(dream)
    assert (dream.state, store.changes.count(), Source.objects.unread().count()) == ("failed", 0, 2)


def test_a_rejection_made_while_organizing_is_heeded(store, dream, monkeypatch, dream_over):
    runner.finish_dream(dream)
    real = publishing.organize

    def organize(*arguments):
        reject(store, [store.changes.get(text=RULE).pk], actor=OPERATOR)
        return real(*arguments)

    monkeypatch.setattr(publishing, "organize", organize)
    assert dream_over(session(RULE, id="s3")) == []


def test_a_job_that_keeps_killing_its_worker_is_given_up(store, dream):
    store.jobs.filter(pk=job_ids(store)[0]).update(tries=runner.MOST_TRIES)
    runner.finish_dream(dream)
    assert "died 3 times" in dream_json(dream)["errors"][0]["message"]


@pytest.fixture
def announced(django_capture_on_commit_callbacks, monkeypatch):
    """The ids of the jobs that a call sends to the broker."""

    def announced(function, *arguments, **options):
        heard = []
        monkeypatch.setattr("memoryapp.db.jobs._send", lambda job_id, task: heard.append(job_id))
        with django_capture_on_commit_callbacks(execute=True):
            function(*arguments, **options)
        return heard

    return announced


def test_the_sweep_announces_lost_jobs_but_not_at_every_tick(store, dream, announced):
    def swept(**options):
        return set(announced(runner.sweep, **options)) & set(job_ids(store))

    held, waiting = job_ids(store)
    assert swept() == {held, waiting}
    assert swept() == set()
    claim(held)
    with time_machine.travel(timezone.now() + LEASE * 2):
        assert (swept(with_running=False), swept()) == ({waiting}, {held})
    with time_machine.travel(timezone.now() + LEASE * 4):
        assert (swept(with_queued=False), swept()) == ({held}, {waiting})


def test_the_broker_gets_only_a_share_of_one_stores_jobs(store, announced):
    small = ensure_store("small")
    sent = announced(request_jobs, store, "analyze", range(SHARE * 3))
    request_jobs(small, "analyze", [1])
    ids = job_ids(store)
    assert sent == announced(take_over, store.jobs.filter(task="analyze")) == ids[:SHARE]
    assert set(announced(runner.sweep)) & {*ids, *job_ids(small)} == {*ids[:SHARE], *job_ids(small)}
    assert [pk for job in store.jobs.filter(task="analyze") for pk in announced(announce_next, job)] == ids[SHARE:]


@pytest.mark.django_db(transaction=True)
def test_an_outage_costs_no_try_and_parks_no_source(store, dream, monkeypatch):
    def analyze(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    job = store.jobs.filter(pk=job_ids(store)[0])
    with monkeypatch.context() as patch:
        patch.setattr(builtin, "analyze", analyze)
        for _ in range(runner.MOST_TRIES + 1):
            with pytest.raises(OSError, match="No space"):
                runner.run_job(job.get().pk)
            wait_for(job.filter(state="queued", tries=0, error__contains="No space left").exists)
            job.update(due_at=timezone.now())
    runner.finish_dream(dream)
    assert (proposed(store), store.sources.filter(failed_nights=0).count()) == ([RULE, OTHER_RULE], 2)


def test_an_outage_is_told_from_a_fault_of_the_work(db, tmp_path):
    def cause(function, *arguments):
        try:
            try:
                function(*arguments)
            finally:
                raise DreamdeskError("Cleaning up failed too.")
        except DreamdeskError as error:
            return outage(error)

    small = sqlite3.connect(":memory:")
    small.execute("PRAGMA max_page_count = 1")
    assert cause(small.execute, "CREATE TABLE more (text)") == DISK_FULL
    assert cause(sqlite3.connect, tmp_path / "unmounted" / "data") == DATABASE_AWAY
    assert cause(open, tmp_path / "missing") == cause(connection.cursor().execute, "SELECT * FROM missing") == ""


def test_the_command_tells_of_a_failed_job_once(store, hand_in, cli, monkeypatch, caplog):
    monkeypatch.setattr(runner, "RETRY_DELAY", timedelta(0))
    monkeypatch.setattr(builtin, "analyze", lambda *_: 1 / 0)
    hand_in(session(RULE))
    assert (cli("dream").err + caplog.text).count("ZeroDivisionError") == 1
