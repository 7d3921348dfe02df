"""The real command on a real data folder, with `up` running: the marker words must leave every byte."""

import sqlite3
import stat
import urllib.request
from contextlib import closing

import pytest

from tests.memoryapp.erasure.support import SECRET
from tests.support.helpers import ON_POSTGRESQL, RULE, session, wait_for, write

ENTRY = "Never store uploads on the Tavrish disk."
EXCLUDED = "Never push directly to the Blenthar branch."
MARKERS = ("zanzibrook", "tavrish", "blenthar", "王小明", "quorvex")


def left_in(desk, *folders):
    stored = desk.stored_bytes() + b"".join(
        bytes(path.relative_to(folder)) + (path.read_bytes().lower() if path.is_file() else b"")
        for folder in folders
        for path in folder.rglob("*")
    )
    forms = {marker: (marker.encode(), marker.encode("unicode_escape")) for marker in MARKERS}
    return [marker for marker in MARKERS if any(form in stored for form in forms[marker])]


def test_marker_words_leave_every_byte_while_up_is_running(desk, tmp_path):
    # Enough turns to spread over many pages of the database, which then split and move.
    chatter = [f"What about Zanzibrook item {number}? {'And so on. ' * (number % 40)}" for number in range(300)]
    sessions = [
        session(SECRET, RULE, "请记住：王小明负责支付服务。", *chatter, title="Zanzibrook", project="zanzibrook"),
        session("Please tidy up the changelog.", ENTRY, id="s2"),
        session("Help me plan Blenthar today", EXCLUDED, id="s3", title="Blenthar"),
        session("Quorvex is a surprise.", id="s4", incognito=True),
    ]
    paths = [write(tmp_path / "in" / f"{number}.json", each) for number, each in enumerate(sessions)]
    sources = {each["external_id"]: each["id"] for each in desk.json("ingest", *paths)["sources"]}
    out = tmp_path / "out"
    with desk.up() as server:
        desk.json("dream")
        desk.json("approve", "--all")
        desk.json("export", out)
        found = desk.json("recall", "Tavrish uploads", "--deep")
        [entry] = [each for each in found if each["kind"] != "passage" and "Tavrish" in each["text"]]
        assert left_in(desk, out) == list(MARKERS[:-1])

        assert desk.json("erase", "--text", "ZANZIBROOK", "--text", "王小明", "--yes")["verified"] is True
        assert left_in(desk, out) == ["tavrish", "blenthar"]
        assert desk.json("erase", entry["id"], "--yes")["verified"] is True
        assert desk.json("exclude", sources["s3"], "--yes")["verified"] is True
        assert left_in(desk, out) == []

        desk.json("ingest", *paths, write(tmp_path / "new.json", session(SECRET, ENTRY, id="s5")))
        assert left_in(desk, out) == []
        assert urllib.request.urlopen(f"{server.address}/healthz").status == 200
        files = [desk.home, *desk.home.rglob("*")]
        assert [path for path in files if path.exists() and stat.S_IMODE(path.stat().st_mode) & 0o077] == []
        server.terminate()
        logged = "".join(server.communicate(timeout=60)).lower()
    assert [word for word in (*MARKERS, "linter") if word in logged] == []
    assert RULE in [each["text"] for each in desk.json("entries")]
    assert desk.json("verify") == {"findings": []}


@pytest.mark.skipif(ON_POSTGRESQL, reason="it stalls the erasure by way of SQLite's log")
def test_an_erasure_that_is_killed_is_finished_by_the_next_command(desk, tmp_path):
    desk.json("ingest", write(tmp_path / "s.json", session(SECRET)))
    with closing(sqlite3.connect(desk.home / "dreamdesk.sqlite3")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM memoryapp_turn").fetchall()  # keeps the log from being emptied, so that it waits
        with desk.start("erase", "--text", "Zanzibrook", "--yes") as process:
            with closing(sqlite3.connect(desk.home / "dreamdesk.sqlite3")) as watcher:
                wait_for(
                    lambda: watcher.execute("SELECT 1 FROM memoryapp_erasure WHERE state = 'under_way'").fetchall()
                )
            process.kill()
    [receipt] = desk.json("receipts")
    assert (receipt["verified"], left_in(desk)) == (True, [])
