import json
import zipfile

import pytest
from django.db import transaction

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure import requests
from memoryapp.erasure.finishing import finish
from memoryapp.ledger import document
from memoryapp.privacy.blocklist import block
from memoryapp.privacy.legal_holds import place_hold
from memoryapp.rows.revisions import latest
from memoryapp.serving.export import export
from reviewapp.project.backups import settle
from reviewapp.review.decisions import reject
from reviewapp.review.undoing import undo
from tests.memoryapp.erasure.test_forks import log
from tests.support.helpers import OTHER_RULE, ROOT, RULE, Desk, git, session, wait_for, write
from tests.support.proposals import remember
from tests.system.test_upgrades import unpacked

NAMED, PRIVATE = "Always copy Zanzibrook on release notes.", "Never mention the Quillfeather merger in commits."


def desk_in(folder, **options):
    folder.mkdir()
    return Desk(folder, **options).migrated()


def filled(desk):
    write(desk.folder / "in" / "1.json", session(RULE, OTHER_RULE, NAMED, "Always answer på svenska, 谢谢\\n."))
    write(desk.folder / "in" / "2.json", session(PRIVATE, id="private", day=2))
    desk.json("ingest", desk.folder / "in")
    desk.json("dream")
    desk.json("approve", "--all")
    return desk


def main_of(desk):
    return git(desk.json("status")["repository"], "rev-parse", "main")


def test_a_backup_goes_from_the_embedded_database_to_this_one_and_back(tmp_path):
    first = filled(desk_in(tmp_path / "first", embedded=True))
    write(first.home / "config.toml", "worker_threads = 3")
    entries, previous = first.json("entries", "--all"), first
    for name in ("second", "third"):
        previous.json("backup", tmp_path / "backup.zip")
        previous = desk_in(tmp_path / name, embedded=name == "third")
        previous.json("restore", tmp_path / "backup.zip")
        assert previous.json("entries", "--all") == entries
        assert (previous.json("verify")["findings"], main_of(previous)) == ([], main_of(first))
        assert previous.json("ingest", first.folder / "in")["sources"][0]["state"] == "unchanged"
        [new] = previous.json("ingest", write(tmp_path / "new.json", session(RULE, id=name)))["sources"]
        assert new["id"] == (3 if name == "second" else 4)
    assert (previous.home / "config.toml").read_text() == "worker_threads = 3"
    assert (tmp_path / "backup.zip").stat().st_mode & 0o077 == 0
    assert "holds data" in previous.run("restore", tmp_path / "backup.zip").stderr


def test_a_newer_ledger_takes_out_again_what_was_taken_out_since(tmp_path):
    old, backup, newer = filled(desk_in(tmp_path / "old")), tmp_path / "backup.zip", tmp_path / "ledger.json"
    old.json("backup", backup)
    old.json("erase", "--text", "Zanzibrook", "--yes")
    old.json("exclude", 2, "--yes")
    old.json("forget", next(entry["id"] for entry in old.json("entries") if entry["text"] == OTHER_RULE))
    old.json("ingest", later := write(tmp_path / "later.json", session(PRIVATE, id="later")), "--incognito")
    old.json("ledger", newer)
    assert not any(word in newer.read_text().lower() for word in ("zanzibrook", "quillfeather", "private", "later"))

    new = desk_in(tmp_path / "new")
    assert new.json("restore", backup, "--ledger", newer)["erasures"] == 2
    assert [entry["text"] for entry in new.json("entries")] == [entry["text"] for entry in old.json("entries")]
    assert [each["state"] for each in new.json("ingest", old.folder / "in", later)["sources"]][1:] == ["incognito"] * 2
    assert not any(word in new.stored_bytes() for word in (b"zanzibrook", b"quillfeather"))
    assert new.json("ledger", newer, "--apply")["erasures"] == 0
    assert new.json("verify")["findings"] == []


@pytest.mark.parametrize("is_of_release_0_3", [False, True])
def test_a_ledger_applied_late_spares_what_has_been_given_its_ids_since(tmp_path, is_of_release_0_3):
    old, backup, newer = filled(desk_in(tmp_path / "old")), tmp_path / "backup.zip", tmp_path / "ledger.json"
    old.json("backup", backup)
    [forgotten] = old.json("add", "The old office is closed.")["entries"]
    old.json("ingest", resent := write(tmp_path / "resent.json", session("Hush.", id="resent")))
    for arguments in (("forget", forgotten), ("exclude", 4, "--yes"), ("exclude", 2, "--yes")):
        old.json(*arguments)
    old.json("ledger", newer)
    if is_of_release_0_3:
        written = json.loads(newer.read_text())
        [own] = written["stores"].values()
        del own["restores"]
        write(newer, written)

    new = desk_in(tmp_path / "new")
    new.json("restore", backup)
    assert new.json("add", "The new office is open.")["entries"] == [forgotten]
    new.json("ingest", write(tmp_path / "other.json", session("Hello.", id="other")), resent)
    new.json("ledger", newer, "--apply")
    assert new.sql("SELECT id FROM memoryapp_source WHERE is_incognito ORDER BY id") == [(2,), (5,)]
    assert forgotten in [entry["id"] for entry in new.json("entries")]


@pytest.mark.parametrize("command", ["ledger", "backup"])
def test_a_file_that_may_know_more_is_put_aside_and_not_overwritten(tmp_path, command):
    old = filled(desk_in(tmp_path / "old"))
    (kept := tmp_path / "kept").mkdir()
    old.json("backup", tmp_path / "backup.zip")
    old.json("erase", "--text", "Zanzibrook", "--yes")
    for _ in range(2):
        old.json(command, kept / "file")
    new = desk_in(tmp_path / "new")
    new.json("restore", tmp_path / "backup.zip")
    warnings = [new.run(command, kept / "file").stderr for _ in range(2)]
    [aside] = kept.glob("file-*")
    assert (str(aside) in warnings[0], warnings[1]) == (True, "")
    assert new.json("ledger", aside, "--apply")["erasures"] == 1


def test_a_session_that_was_only_staged_in_the_backup_stays_excluded(tmp_path):
    old, private = desk_in(tmp_path / "old"), write(tmp_path / "private.json", session(PRIVATE))
    old.json("ingest", private)
    old.sql("UPDATE memoryapp_source SET is_published = false, has_staged_turns = true")
    old.json("backup", tmp_path / "backup.zip")
    old.sql("UPDATE memoryapp_source SET is_published = true, has_staged_turns = false")
    old.json("exclude", 1, "--yes")
    old.json("ledger", tmp_path / "ledger.json")
    new = desk_in(tmp_path / "new")
    new.json("restore", tmp_path / "backup.zip", "--ledger", tmp_path / "ledger.json")
    assert new.json("ingest", private)["sources"][0]["state"] == "incognito"


def ledger_after(act):
    """As it would be written then. The store stays as it is, like a restored one."""
    with transaction.atomic():
        act()
        written = json.loads(json.dumps(document.ledger()))
        transaction.set_rollback(True)
    return written


def test_a_ledger_takes_out_what_was_rejected_after_its_approval_and_no_other(store, tmp_path):
    regretted, _ = remember(store, RULE), remember(store, OTHER_RULE)

    def act():
        undo(store, [regretted.pk], actor=OPERATOR)
        reject(store, [regretted.pk], actor=OPERATOR)
        block(store, OTHER_RULE, "rejected", 99)  # as for another project

    written = ledger_after(act)
    store.refresh_from_db()
    export(store, tmp_path / "wiki", actor=OPERATOR)
    document.apply_ledger(written)
    assert list(latest(store).filter(status="active").values_list("text", flat=True)) == [OTHER_RULE]
    settle()
    assert not any(RULE in page.read_text() for page in (tmp_path / "wiki").rglob("*.md"))


def test_a_late_ledger_excludes_a_fork_that_came_meanwhile(store, hand_in):
    written = ledger_after(lambda: hand_in(log("first", PRIVATE, "Noted."), incognito=True))
    document.note_restore(store)
    hand_in(log("fork", PRIVATE, "Noted.", "And now?"), log("other", RULE, "Noted."))
    assert document.apply_ledger(written) == 1
    assert store.sources.get(is_incognito=False).external_id == "other"


def test_a_foreign_ledger_restores_nothing(tmp_path):
    for name, command in (("one", "backup"), ("other", "ledger")):
        desk = desk_in(tmp_path / name)
        desk.json("add", RULE)
        desk.json(command, tmp_path / command)
    new = desk_in(tmp_path / "new")
    done = new.run("restore", tmp_path / "backup", "--ledger", tmp_path / "ledger")
    assert (done.returncode, "another installation's" in done.stderr, new.json("entries")) == (1, True, [])


def test_a_restore_takes_its_folders_back_and_a_drill_leaves_them(tmp_path):
    old, backup, folder = filled(desk_in(tmp_path / "old")), tmp_path / "backup.zip", tmp_path / "wiki"
    old.json("export", folder)
    old.json("backup", backup)
    old.json("add", "Always ask Zanzibrook first.", "--page", "Later")
    old.json("export", folder)
    own = write(folder / "mine.md", (folder / "_index.md").read_text().partition("#")[0])
    for name, flags, is_left in (("drill", ["--drill"], True), ("new", [], False)):
        desk = desk_in(tmp_path / name)
        desk.json("restore", backup, *flags)
        desk.json("erase", "--text", "Zanzibrook", "--yes")
        assert any("Zanzibrook" in page.read_text() for page in folder.rglob("*.md")) == is_left
    assert own.exists()


def test_a_backup_is_of_one_moment_while_memory_is_written(tmp_path):
    old = filled(desk_in(tmp_path / "old"))
    code = """
import itertools, time
from memoryapp.access.permissions import OPERATOR
from memoryapp.editing.by_hand import add_entries
for number in itertools.count():
    add_entries(Store.objects.get(), [f"Shelf {number} holds bolts."], actor=OPERATOR)
    time.sleep(0.02)
"""
    with old.start("shell", "-v", 0, "-c", code) as writer:
        try:
            wait_for(lambda: old.sql("SELECT version FROM memoryapp_store")[0][0] > 4)
            old.json("backup", tmp_path / "backup.zip")
            assert writer.poll() is None
        finally:
            writer.kill()
    new = desk_in(tmp_path / "new")
    new.json("restore", tmp_path / "backup.zip")
    shelves = [entry for entry in new.json("entries") if entry["text"].startswith("Shelf")]
    assert (len(shelves), new.json("verify")["findings"]) == (new.json("status")["version"] - 2, [])


def test_a_backup_into_no_folder_names_it_and_is_not_recorded(desk, tmp_path):
    desk.json("status")
    assert f"no folder {tmp_path / 'none'}." in desk.run("backup", tmp_path / "none" / "backup.zip").stderr
    assert desk.sql("SELECT 1 FROM memoryapp_auditevent WHERE action = 'backup.made'") == []


def test_a_hold_in_the_ledger_outranks_its_erasure(store, dream_over):
    dream_over(session(NAMED))

    def act():
        place_hold(store, actor=OPERATOR)
        requests.accept(requests.of_phrases(store, ["Zanzibrook"], actor=OPERATOR))

    document.apply_ledger(ledger_after(act))
    finish(store)
    assert (store.erasures.get().state, store.sources.get().turns.get(number=0).text) == ("deferred", NAMED)


@pytest.mark.parametrize("damage", ["cut", "garbled", "foreign"])
def test_a_bad_backup_is_refused_and_nothing_is_overwritten(desk, tmp_path, damage):
    file = tmp_path / "backup.zip"
    desk.json("backup", file)
    content = file.read_bytes()
    file.write_bytes(content[:-100] if damage == "cut" else content[:500] + bytes(500) + content[1000:])
    if damage == "foreign":
        zipfile.ZipFile(file, "w").close()
        assert "left alone" in desk.run("backup", file).stderr
    done = desk.run("restore", file)
    assert (done.returncode, str(file) in done.stderr, done.stderr.count("\n")) == (1, True, 1)


def test_access_that_ended_after_the_backup_stays_ended(tmp_path):
    old, backup, newer = desk_in(tmp_path / "old"), tmp_path / "backup.zip", tmp_path / "ledger.json"
    old.json("member", "olga", "--role", "owner")
    token = old.json("token")["id"]
    old.json("login-link", "olga")
    old.sql("INSERT INTO django_session VALUES ('signed-out-since', '', '2100-01-01 00:00:00')")
    old.json("backup", backup)
    old.json("token", "--revoke", token)
    old.json("member", "olga", "--remove")
    old.json("ledger", newer)

    new = desk_in(tmp_path / "new")
    assert "Also members removed: 1, tokens revoked: 1." in new.run("restore", backup, "--ledger", newer).stdout
    assert [bool(listed["revoked_at"]) for listed in new.json("token", "--list")] == [True]
    for table in ("memoryapp_membership", "memoryapp_signinlink", "django_session"):
        assert new.sql(f"SELECT * FROM {table}") == []
    assert new.json("verify")["findings"] == []


def test_a_ledger_of_release_0_4_is_applied_and_its_silence_on_access_is_named(tmp_path):
    unpacked(ROOT / "tests" / "releases" / "0.4.0.tar.xz", tmp_path / "old")
    new, backup = desk_in(tmp_path / "new"), tmp_path / "old" / "backup.zip"
    done = new.run("restore", backup, "--ledger", backup)
    assert (done.returncode, "says nothing of access" in done.stderr) == (0, True)
    assert new.json("verify")["findings"] == []
