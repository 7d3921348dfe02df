"""A killed backup or restore leaves no copy of the database where an erasure does not reach."""

import signal

import pytest

from memoryapp.db.scratch_folders import clear_abandoned, scratch_folder
from tests.support.helpers import Desk

NAMED = "Always copy Zanzibrook on release notes."
# Runs a command, and dies without a word once the copy is on disk.
KILLED = """
import os, signal
from reviewapp.project import cli, snapshots
step = getattr(snapshots, {step!r})
setattr(snapshots, {step!r}, lambda folder: (step(folder), os.kill(os.getpid(), signal.SIGKILL)))
cli.main({arguments!r})
"""


def kill(desk, step, *arguments):
    done = desk.run("shell", "-c", KILLED.format(step=step, arguments=[*map(str, arguments)]))
    assert done.returncode == -signal.SIGKILL, done.stderr


def copies_in(folder):
    return [path for path in folder.rglob("*") if path.is_file() and b"Zanzibrook" in path.read_bytes()]


@pytest.mark.parametrize("flags", [[], ["--drill"]])
def test_a_killed_restore_leaves_its_copy_only_until_the_next_command(desk, tmp_path, flags):
    desk.json("add", NAMED)
    desk.json("backup", tmp_path / "backup.zip")
    (temporary := tmp_path / "new" / "tmp").mkdir(parents=True)
    new = Desk(temporary.parent).migrated()
    new.env["TMPDIR"] = str(temporary)
    kill(new, "migrate", "restore", tmp_path / "backup.zip", *flags)
    assert (list(temporary.iterdir()), bool(copies_in(new.home))) == ([], True)
    new.json("status")
    assert copies_in(new.folder) == []
    new.json("restore", tmp_path / "backup.zip", *flags)
    assert [entry["text"] for entry in new.json("entries")] == [NAMED]


def test_what_a_killed_backup_left_is_deleted_whatever_the_next_is_called(desk, tmp_path):
    desk.json("add", NAMED)
    (backups := tmp_path / "backups").mkdir()
    kill(desk, "take", "backup", backups / "monday.zip")
    assert copies_in(backups)
    desk.json("erase", "--text", "Zanzibrook", "--yes")
    assert list(backups.iterdir()) == []


def test_a_folder_in_use_is_left_alone(store, tmp_path):
    with scratch_folder() as own, scratch_folder(tmp_path / "beside") as beside:
        clear_abandoned()
        assert own.is_dir()
        assert beside.is_dir()
    assert (list(own.parent.iterdir()), beside.exists()) == ([], False)
