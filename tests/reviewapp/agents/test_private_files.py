"""`connect --folder` leaves Git nothing to commit that names this machine's paths."""

import subprocess

import pytest

from tests.reviewapp.agents.support import contents
from tests.support.helpers import write


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (tmp_path / "shop").mkdir()
    return tmp_path / "shop"


def added(folder):
    """Returns what `git add` takes."""
    for arguments in (["init"], ["add", "--all"], ["ls-files"]):
        done = subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.split()


@pytest.mark.parametrize("tool", ["claude-code", "codex"])
def test_git_takes_none_of_the_files_even_in_a_later_repository(cli, shop, tool):
    assert cli("connect", tool, "--folder", shop, "--yes").status == 0
    assert (len(contents(shop)) > 1, added(shop)) == (True, [])
    assert cli("connect", tool, "--folder", shop, "--yes", "--json").json["changes"] == {}
    cli("connect", tool, "--folder", shop, "--remove", "--yes")
    assert [path.name for path in shop.iterdir()] == [".git"]


def test_the_teams_own_files_stay_in_git(cli, shop):
    theirs = {".gitignore": "cache/\n", "settings.json": "{}\n"}
    for name, text in theirs.items():
        write(shop / ".claude" / name, text)
    cli("connect", "claude-code", "--folder", shop, "--yes")
    assert added(shop) == [".claude/.gitignore", ".claude/settings.json"]
    cli("connect", "claude-code", "--folder", shop, "--remove", "--yes")
    assert contents(shop / ".claude") == theirs


def test_a_tracked_file_is_not_written_to(cli, shop):
    write(shop / ".codex" / "config.toml", 'model = "x"\n')
    added(shop)
    done = cli("connect", "codex", "--folder", shop, "--yes")
    assert (done.status, "Git tracks" in done.err) == (1, True)
    assert contents(shop / ".codex") == {"config.toml": 'model = "x"\n'}
