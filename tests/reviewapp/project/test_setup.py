import io
import json
import shutil
import stat
import sys
import tomllib

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.ingest.files import ingest
from memoryapp.ingest.log_places import find_logs
from reviewapp.project.commands import serving
from tests.memoryapp.readers import samples
from tests.support.agent_server import AgentServer
from tests.support.helpers import OTHER_RULE, RULE, write
from tests.support.model_server import KEY, ModelServer, plain_reader

CLIENTS_RULE = "Always bill the client by the hour."
# The answers to: read, leave out, store.
TAKE_ALL = ("", "", "")


def claude_log(project, words, name=None):
    fields = {"sessionId": name or project, "cwd": f"/home/ada/{project}"}
    return samples.lines(samples.claude("user", words, **fields), samples.claude("assistant", "Noted.", **fields))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The user's, with no agent on PATH."""
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "env", "ps"):
        (programs / name).symlink_to(shutil.which(name))
    (home := tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("CODEX_HOME", raising=False)
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def setup(cli, home, monkeypatch):
    """Runs it over two projects' logs with these answers, all of which it must use."""
    write(home / ".claude/projects/-home-ada-kiln/1.jsonl", claude_log("kiln", RULE))
    write(home / ".claude/projects/-home-ada-kiln/2.jsonl", claude_log("kiln", OTHER_RULE, "second"))
    write(home / ".claude/projects/-home-ada-client/3.jsonl", claude_log("client", CLIENTS_RULE))

    def setup(*answers, flags=("--no-connect", "--no-console")):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{answer}\n" for answer in answers)))
        done = cli("setup", *flags)
        done.said = " ".join(done.err.split())
        assert sys.stdin.read() == "", done.err
        return done

    return setup


def answer(asked):
    return {"ready": True} if "ready" in asked.schema["properties"] else plain_reader(asked)


@pytest.fixture
def server():
    with ModelServer(answer) as server:
        yield server


@pytest.fixture
def config(store, settings):
    settings.HOME.mkdir(exist_ok=True)
    return settings.HOME / "config.toml"


def proposed(store):
    return sorted(store.changes.filter(state="pending").exclude(op="record").values_list("text", flat=True))


def test_logs_are_found_where_the_variables_say_and_up_to_the_repositorys_top(home, tmp_path, monkeypatch):
    write(home / ".claude/projects/a/1.jsonl", "passed over, since the variable moves it")
    write(home / ".aider.chat.history.md", "above the repository")
    write(home / "shop/.git/HEAD", "")
    expected = [
        ("Claude Code", write(tmp_path / "claude/projects/a/1.jsonl", "1").parents[1]),
        ("Codex", write(tmp_path / "codex/sessions/2026/1.jsonl", "1").parents[1]),
        ("Codex", write(tmp_path / "codex/archived_sessions/2.jsonl", "1").parent),
        ("SpecStory", write(home / "shop/.specstory/history/1.md", "1").parent),
        ("Aider", write(home / "shop/src/.aider.chat.history.md", "1")),
    ]
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.chdir(home / "shop/src")
    assert [(logs.agent, logs.path, logs.files, logs.size) for logs in find_logs()] == [(*at, 1, 1) for at in expected]


def test_a_newcomer_gets_from_nothing_to_a_review(setup, store, home, server, config, monkeypatch):
    served = []
    monkeypatch.setattr(serving, "serve", lambda args, when_ready: served.append(args.store))
    write(config, '# Mine\nzone = "UTC"  # for now\n').chmod(0o644)
    model = ("6", f"{server.url}/v1", "llama", KEY, "y", "y")
    done = setup("", "7", "client", "", *model, "y", "", "1", "y", "", flags=())

    assert (done.status, served) == (0, ["default"]), done.err
    assert "1 kiln 2 2026-03-14 2026-03-14 1 kB 2 client 1" in done.said
    assert "7 is not in the list" in done.said
    assert "llama answers." in done.said
    assert proposed(store) == [RULE, OTHER_RULE]
    assert CLIENTS_RULE not in str([asked.body for asked in server.asked])
    assert KEY not in done.out + done.err + str(list(store.audit_events.values()))
    assert config.read_text().startswith('# Mine\nzone = "UTC"  # for now\n')
    assert tomllib.loads(config.read_text()) == {"zone": "UTC", "analyze_model": "llama", **server.settings("openai")}
    assert stat.S_IMODE(config.stat().st_mode) == 0o600
    assert "dreamdesk" in json.loads((home / ".claude.json").read_text())["mcpServers"]
    # Nor does the project that was left out come in by the hook.
    later = write(home / "later.jsonl", claude_log("client", CLIENTS_RULE, "later"))
    assert [result.state for result in ingest(store, [later], actor=OPERATOR).sources.values()] == ["incognito"]


def test_no_at_each_step_reads_sends_and_writes_nothing(setup, store, home, server, config, monkeypatch):
    with monkeypatch.context() as unread:
        unread.setattr("memoryapp.ingest.files.read", lambda *_: pytest.fail("a file was read"))
        assert setup("n", "", "n", "n", flags=()).status == 0
    assert setup("", "", "n", "").status == 0
    assert not store.sources.exists()

    done = setup(*TAKE_ALL, "openai", f"{server.url}/v1", "", KEY, "", "", "n", "y", "", "n", flags=())
    assert done.status == 0, done.err
    assert (server.asked, config.exists(), store.dreams.count()) == ([], False, 0)
    assert sorted(path.name for path in home.rglob("*.json")) == []
    assert store.sources.unread().count() == 3


def test_yes_chooses_no_provider_and_can_be_repeated(setup, store, home, config, tmp_path):
    write(tmp_path / "bin/claude", f"#!/bin/sh\n: > {tmp_path}/ran\n").chmod(0o755)
    first, second = (setup(flags=("--yes", "--json", "--skip", "CLIENT")) for _ in range(2))
    assert (first.status, second.status, config.exists(), (tmp_path / "ran").exists()) == (0, 0, False, False)
    assert [first.json[name] for name in ("provider", "stored", "left_out")] == ["builtin", 2, ["client"]]
    assert (first.json["connected"], first.json["dream"]["sources"]) == (["claude-code"], 2)
    assert "This dream ran without a model" in first.said
    assert list(json.loads((home / ".claude/settings.json").read_text())["hooks"]) == ["SessionStart"]  # recall alone
    assert (store.incognito_rules.count(), second.json["connected"]) == (0, [])
    assert "Claude Code is connected already" in second.said
    assert (second.json["stored"], second.json["dream"], second.json["pending"]) == (0, None, first.json["pending"])


@pytest.mark.parametrize(("answers", "flags"), [(("", "0", "", ""), ()), ((), ("--yes", "--only", "client"))])
def test_a_project_that_was_left_out_stays_out_until_it_is_let_in(setup, store, answers, flags):
    only_sessions = ("--no-dream", "--no-connect", "--no-console")
    setup("", "client", "", "", flags=only_sessions)
    assert "Enter for client, as last time" in setup("", "", "", flags=only_sessions).said
    assert setup(flags=("--yes", "--json", *only_sessions)).json["left_out"] == ["client"]
    assert (store.sources.count(), "client" in str(list(store.audit_events.values()))) == (2, False)
    setup(*answers, flags=(*flags, *only_sessions))
    assert store.sources.count() == 3
    assert store.audit_events.filter(action="projects.left_out").latest("number").details["projects"] == []


def test_a_project_whose_name_is_redacted_can_be_left_out(setup, store, configure):
    configure(redact_patterns=("client",))
    assert setup("", "2", "", "", "n").status == 0
    assert set(store.sources.values_list("project", flat=True)) == {"kiln"}


def test_a_model_that_is_chosen_later_reads_what_had_none(setup, store, server):
    assert setup(*TAKE_ALL, "", "").status == 0
    done = setup("", "openai", f"{server.url}/v1", "", KEY, "n", "y", "y")
    assert "3 sessions had no model" in done.said
    assert (done.status, store.dreams.last().is_again, store.dreams.last().analyzer) == (0, True, "openai")
    assert "Nothing is unread" in setup("", "", "n").said


def test_a_failed_test_saves_nothing_and_offers_the_choice_again(setup, server, config):
    done = setup("n", "2", "9", "openai", "localhost", "openai", f"{server.url}/v1", "", "wrong-key", "y", "")
    for words in ("claude is not installed", "from 1 to 6", "must be an http or https URL", "did not accept the key"):
        assert words in done.said
    assert (done.status, config.exists()) == (0, False)


def test_the_users_own_agent_is_tested_and_dreams_with_no_key(setup, store, config, tmp_path):
    with AgentServer() as agent:
        agent.install_fake("claude-code", tmp_path / "bin")
        done = setup(*TAKE_ALL, "claude-code", "y", "y", "y")
    assert (done.status, config.read_text()) == (0, 'model_provider = "claude-code"\n'), done.err
    assert proposed(store) == sorted([RULE, OTHER_RULE, CLIENTS_RULE])
    assert "claude-code/sonnet answers." in done.said


def test_a_script_whose_provider_fails_does_not_dream_without_it(setup, store, server, config, tmp_path):
    key = write(tmp_path / "key", "wrong-key\n")
    flags = ("--yes", "--no-connect", "--provider", "openai", "--base-url", f"{server.url}/v1", "--key-file", key)
    assert (setup(flags=flags).status, config.exists(), store.dreams.count()) == (1, False, 0)
    write(key, f"{KEY}\n")
    assert setup(flags=flags).status == 0
    assert proposed(store) == sorted([RULE, OTHER_RULE, CLIENTS_RULE])


@pytest.mark.parametrize("was_connected", [False, True])
def test_handoff_prepares_prompts_and_installs_the_skill(setup, cli, home, was_connected):
    if was_connected:
        cli("connect", "claude-code", "--yes", "--no-capture")
    done = setup(flags=("--yes", "--provider", "handoff"))
    assert done.status == 0, done.err
    assert cli("prompts", "--json").json
    assert "waits for" in done.out
    assert (home / ".claude/skills/dream/SKILL.md").is_file()
    assert ("SessionEnd" in (home / ".claude/settings.json").read_text()) != was_connected


def test_a_variable_that_overrides_the_choice_is_pointed_out(setup, store, config, monkeypatch):
    monkeypatch.setenv("DREAMDESK_MODEL_PROVIDER", "builtin")
    refused = setup(flags=("--yes", "--provider", "handoff"))
    assert (refused.status, store.sources.count()) == (1, 0)
    assert "DREAMDESK_MODEL_PROVIDER is set to builtin" in refused.said
    assert "DREAMDESK_MODEL_PROVIDER is set, and overrides" in setup("n").said
    assert not config.exists()


@pytest.mark.parametrize("given", [0, 2, 4])
def test_it_stops_where_the_input_ends_and_goes_on_next_time(setup, store, given):
    done = setup(*[""] * given)
    assert (done.status, store.dreams.count()) == (1, 0)
    assert "The input ended" in done.said
    assert setup(flags=("--yes", "--no-connect")).status == 0
    assert store.sources.count() == store.dreams.get().readings.count() == 3


@pytest.mark.parametrize(
    "flags", [("--model", "x"), ("--provider", "gpt"), ("--provider", "handoff", "--base-url", "http://127.0.0.1")]
)
def test_flags_that_make_no_sense_are_refused_at_once(setup, store, flags):
    assert (setup(flags=("--yes", *flags)).status, store.sources.count()) == (2, 0)


def test_with_no_logs_it_says_how_to_hand_some_in(cli, home):
    done = cli("setup", "--yes")
    assert (done.status, list(home.iterdir())) == (0, [])
    assert "No logs were found" in done.err
    assert "Nothing to review yet" in done.out
