"""Each release's data opens whole. An archive is a data folder of the demo, with what its commands printed then."""

import json
import tarfile
from importlib import import_module

import pytest
from django.apps import apps

from tests.support.helpers import ROOT, Desk, session, write
from tests.support.large_stores import build_store

RELEASES = sorted((ROOT / "tests" / "releases").glob("*.tar.xz"))


def within(old, new):
    """Whether `new` is `old` with at most some fields added."""
    if isinstance(old, dict):
        kept = old.keys() - {"beyond_reach"}  # which depends on the kind of database
        return all(name in new and within(old[name], new[name]) for name in kept)
    if isinstance(old, list):
        return len(old) == len(new) and all(any(within(one, other) for other in new) for one in old)
    return old == new


def unpacked(release, folder):
    with tarfile.open(release) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_data_folder_opens_and_goes_on(tmp_path, release):
    desk = Desk(tmp_path, embedded=True)
    goes_on(desk, unpacked(release, desk.home))


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)  # the first made no backups
def test_a_released_backup_restores_and_goes_on(tmp_path, release):
    desk, expected = Desk(tmp_path), unpacked(release, tmp_path / "old")
    desk.json("restore", tmp_path / "old" / "backup.zip")
    goes_on(desk, expected)


def goes_on(desk, expected):
    for command, output in expected["outputs"].items():
        assert within(output, desk.json(*command.split())), command
    assert desk.json("verify")["findings"] == []

    entry = next(each for each in expected["outputs"]["entries --all"] if each["kind"] == "procedure")
    assert entry["id"] in [each["id"] for each in desk.json("recall", entry["text"])]
    erased = expected.get("erased", "")
    again = session(expected["rejected"], f"Ask {erased} about it.", id="again")
    desk.json("ingest", write(desk.folder / "again.json", again))
    assert not erased or not desk.sql(f"SELECT 1 FROM memoryapp_turn WHERE text LIKE '%{erased}%'")
    desk.json("dream")
    assert expected["rejected"] not in [change["text"] for change in desk.json("changes")]
    assert desk.json("approve", "--all")["skipped"] == []
    assert desk.json("verify")["findings"] == []


def test_only_a_long_branch_is_written_again(store):
    build_store(entries=1001, versions=1, pending=5, nights=1)
    store.dreams.update(commit="0" * 40)
    import_module("reviewapp.migrations.0005_long_branches").forget_commits(apps, None)
    assert list(store.dreams.order_by("pk").values_list("commit", flat=True)) == ["", "0" * 40]
