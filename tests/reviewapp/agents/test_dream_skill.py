import io
import re
import subprocess

import pytest
import yaml

from tests.reviewapp.agents.support import contents
from tests.support.helpers import RULE, session, write

FOLDERS = {"claude-code": ".claude/skills/dream", "codex": ".agents/skills/dream"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return tmp_path / "user"


@pytest.mark.parametrize("tool", FOLDERS)
def test_it_is_installed_when_asked_for_and_removed_without_a_trace(cli, home, monkeypatch, tool):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    declined = cli("connect", tool, "--dream-skill")
    assert (declined.status, "input is data" in declined.err, contents(home)) == (1, True, {})
    cli("connect", tool, "--yes")
    assert not (home / FOLDERS[tool]).exists()

    cli("connect", tool, "--dream-skill", "--yes")
    files = contents(home / FOLDERS[tool])
    front = yaml.safe_load(files["SKILL.md"].split("---")[1])
    assert (front["name"], front["disable-model-invocation"]) == ("dream", True)
    if tool == "codex":
        assert yaml.safe_load(files["agents/openai.yaml"]) == {"policy": {"allow_implicit_invocation": False}}
    cli("connect", tool, "--remove", "--yes")
    assert list(home.iterdir()) == []


def test_in_a_project_it_stays_out_of_git(cli, home, tmp_path):
    shop = tmp_path / "shop"
    subprocess.run(["git", "init", "-q", shop], check=True)
    for tool, folder in FOLDERS.items():
        cli("connect", tool, "--folder", shop, "--dream-skill", "--yes")
        assert (shop / folder / "SKILL.md").is_file()
    assert subprocess.run(["git", "-C", shop, "status", "--porcelain"], capture_output=True).stdout == b""
    for tool in FOLDERS:
        cli("connect", tool, "--folder", shop, "--remove", "--yes")
    assert [path.name for path in shop.iterdir()] == [".git"]


def test_the_users_own_skill_of_that_name_is_left_alone(cli, home):
    theirs = contents(write(home / FOLDERS["claude-code"] / "SKILL.md", "Mine.").parents[3])
    assert "rename that skill" in cli("connect", "claude-code", "--dream-skill", "--yes").err
    cli("connect", "claude-code", "--yes")
    cli("connect", "claude-code", "--remove", "--yes")
    assert contents(home) == theirs


def test_its_command_starts_a_dream_with_none_of_the_settings(desk, tmp_path):
    desk.json("ingest", write(tmp_path / "s.json", session(RULE)))
    desk.json("connect", "claude-code", "--dream-skill", "--yes")
    skill = (desk.folder / FOLDERS["claude-code"] / "SKILL.md").read_text()
    step = re.search(r"`(DREAMDESK dream .*?)`", skill)[1].replace("DREAMDESK", re.search(r"```sh\n(.*)", skill)[1])
    env = {name: value for name, value in desk.env.items() if name != "DREAMDESK_HOME"}
    done = subprocess.run(step, shell=True, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert "waits for answers to 1 request" in done.stdout, done.stderr
