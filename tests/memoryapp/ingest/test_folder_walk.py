"""Linked folders are followed, and whatever a walk or a reader passes over is told."""

import os

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.db.jobs import Task, request_job
from memoryapp.ingest.files import ingest
from memoryapp.ingest.watched_folders import read_watched_folders, watch
from tests.memoryapp.ingest.test_blanket_switches import upload
from tests.memoryapp.readers.samples import zipped
from tests.support.helpers import OTHER_RULE, RULE, session, write
from workers.runner import run_job


def test_linked_folders_are_read_once_and_loops_are_told(store, tmp_path):
    inbox = write(tmp_path / "in" / "own" / "a.md", RULE).parents[1]
    elsewhere = write(tmp_path / "elsewhere" / "b.md", OTHER_RULE).parent
    write(tmp_path / "beside.md", "Nobody asked for this file.")
    (tmp_path / "home").mkdir(exist_ok=True)
    links = {"alias": inbox / "own", "far": elsewhere, "far-too": elsewhere, "up": tmp_path, "data": tmp_path / "home"}
    for name, target in links.items():
        (inbox / name).symlink_to(target)
    (elsewhere / "back").symlink_to(inbox)
    (inbox / "broken").symlink_to(tmp_path / "gone")
    os.mkfifo(inbox / "pipe")
    report = ingest(store, [inbox], actor=OPERATOR)
    assert [result.source.path for result in report.sources.values()] == [f"{inbox}/own/a.md", f"{inbox}/far/b.md"]
    assert sorted(problem.path.removeprefix(f"{inbox}/") for problem in report.skipped) == [
        *("data", "far/back", "pipe", "up")
    ]
    assert [problem.path for problem in report.errors] == [f"{inbox}/broken"]


def test_an_owners_watch_follows_links_only_within_the_roots(store, configure, user_with, tmp_path):
    configure(watch_roots=(str(tmp_path / "open"),))
    (watched := tmp_path / "open" / "watched").mkdir(parents=True)
    (watched / "inside").symlink_to(write(tmp_path / "open" / "shared" / "a.md", RULE).parent)
    (watched / "outside").symlink_to(write(tmp_path / "closed" / "b.md", OTHER_RULE).parent)
    (watched / "file.md").symlink_to(tmp_path / "closed" / "b.md")
    watch(store, watched, actor=Actor.of(user_with("owner")))
    report = read_watched_folders(store, actor=OPERATOR)
    assert list(store.sources.values_list("turns__text", flat=True)) == [RULE]
    assert [problem.message for problem in report.skipped] == [
        "a link that leads outside the operator's watch_roots"
    ] * 2


def test_a_night_tells_what_it_skipped_and_what_remains(store, hand_in, cli, tmp_path):
    hand_in(session(RULE))
    watched = write(tmp_path / "watched" / "s.json", session(RULE, OTHER_RULE)).parent
    write(watched / "tool.py", "print(1)")
    cli("watch", watched)
    cli("incognito", "--pause")
    request_job(store, Task.NIGHT, 1)
    run_job(store.jobs.get(task=Task.NIGHT).pk)
    told = cli("status").out
    assert all(words in told for words in ("2 turns of source", "`dreamdesk exclude", "tool.py"))


def test_what_a_reader_skipped_is_told_on_the_command_and_the_upload_page(store, cli, client, user_with, tmp_path):
    (file := tmp_path / "all.zip").write_bytes(zipped({"notes.md": RULE, "tool.py": "print(1)"}))
    assert "tool.py" in cli("ingest", file).err
    assert "tool.py" in cli("ingest", file, "--json").json["skipped"][0]["message"]
    assert "tool.py" in upload(client, user_with("member"), file.read_bytes(), "all.zip")["notices"][0]
