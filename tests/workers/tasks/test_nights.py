import shutil
from datetime import UTC, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
import time_machine

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.schedule import next_night, set_schedule
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import Forbidden
from memoryapp.db.jobs import due_jobs
from memoryapp.ingest.watched_folders import read_watched_folders, watch
from tests.support.helpers import OTHER_RULE, RULE, session, write
from workers.runner import run_job
from workers.tasks import night


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2026, 6, 1, 12, tzinfo=UTC)) as clock:
        yield clock


@pytest.fixture
def store(clock, store):
    return store


@pytest.fixture
def beat(clock, store):
    """Moves to that day and hour of June, lets two beats tick, and returns the store's nights so far."""

    def beat(day, hour):
        clock.move_to(datetime(2026, 6, day, hour, 1, tzinfo=UTC))
        night.tick()
        night.tick()
        while job := due_jobs().first():
            run_job(job.pk)
        return [night.outcome for night in store.nights.order_by("pk")]

    return beat


def test_each_store_dreams_once_at_its_own_time(store, hand_in, beat):
    tokyo = ensure_store("tokyo")
    set_schedule(tokyo, actor=OPERATOR, at=time(4), zone="Asia/Tokyo")
    for each in (store, tokyo):
        hand_in(session(RULE), into=each)
    assert beat(1, 19) == []
    assert tokyo.dreams.get().branch == "dream/2026-06-02-1"
    assert beat(2, 2) == []
    assert beat(2, 3) == beat(2, 4) == ["dreamed"]
    assert store.changes.filter(text=RULE, state="pending").exists()
    assert beat(3, 3) == ["dreamed", "empty"]


def test_nights_missed_during_sleep_are_made_up_as_one(store, hand_in, beat):
    hand_in(session(RULE))
    assert beat(6, 9) == beat(7, 2) == ["dreamed"]


def test_too_little_material_waits_until_the_third_night(store, hand_in, beat):
    set_schedule(store, actor=OPERATOR, minimum_turns=10)
    assert beat(2, 3) == ["empty"]
    hand_in(session(RULE))
    assert [beat(day, 3)[-1] for day in (3, 4, 5)] == ["waited", "waited", "dreamed"]
    hand_in(session(OTHER_RULE, id="s2"))
    assert beat(6, 3)[-1] == "waited"
    hand_in(session(*"abcd", id="s3"))
    assert beat(7, 3)[-1] == "dreamed"


def test_missed_nights_count_as_waited(store, hand_in, beat):
    set_schedule(store, actor=OPERATOR, minimum_turns=10)
    hand_in(session(RULE))
    assert [beat(day, 3)[-1] for day in (2, 4)] == ["waited", "dreamed"]


def test_new_and_grown_files_are_picked_up_first(store, beat, tmp_path):
    path = write(tmp_path / "watched" / "deep" / "s.json", session(RULE))
    watch(store, tmp_path / "watched", actor=OPERATOR, project="atlas")
    beat(2, 3)
    assert read_watched_folders(store, actor=OPERATOR).sources == {}  # an unchanged file is not opened
    write(path, session(RULE, OTHER_RULE))
    assert beat(3, 3) == ["dreamed", "dreamed"]
    changes = store.changes.exclude(op="record").order_by("pk")
    assert [(change.text, change.project) for change in changes] == [(RULE, "atlas"), (OTHER_RULE, "atlas")]


def test_a_bad_file_or_a_lost_folder_is_reported_and_the_night_goes_on(store, beat, tmp_path):
    write(tmp_path / "a" / "good.json", session(RULE))
    bad = write(tmp_path / "a" / "bad.json", '{"messages": [{"role": "user", "content": "cut')
    (tmp_path / "b").mkdir()
    for name in "ab":
        watch(store, tmp_path / name, actor=OPERATOR)
    shutil.rmtree(tmp_path / "b")
    assert beat(2, 3) == ["dreamed"]
    assert [problem["path"] for problem in store.nights.get().problems] == [str(bad), str(tmp_path / "b")]


def test_only_the_operator_opens_a_folder(store, user_with, tmp_path):
    with pytest.raises(Forbidden):
        watch(store, tmp_path, actor=Actor.of(user_with("owner")))


@pytest.mark.parametrize("zone", ["Europe/Stockholm", "America/New_York", "Australia/Lord_Howe"])
@pytest.mark.parametrize("at", [time(1, 30), time(2, 30)])
def test_summer_time_neither_skips_nor_doubles_a_night(zone, at):
    nights = [datetime(2026, 1, 1, tzinfo=UTC)]
    for _ in range(366):
        nights.append(next_night(at, ZoneInfo(zone), nights[-1]))
    days = [night.astimezone(ZoneInfo(zone)).date() for night in nights[1:]]
    assert {later - earlier for earlier, later in pairwise(days)} == {timedelta(days=1)}
