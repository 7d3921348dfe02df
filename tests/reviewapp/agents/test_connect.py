import io
import json
import os
import socket
import subprocess
import tomllib

import pytest
from mcp import StdioServerParameters

from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.models import Turn
from reviewapp.agents.capture import Outbox
from reviewapp.agents.connection import Connection
from reviewapp.agents.remote import Unavailable
from tests.reviewapp.agents.support import contents, over_mcp, text_of
from tests.support.helpers import OTHER_RULE, RULE, free_port, wait_for, write

THEIR_HOOKS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo hej"}]}]}}
EXISTING = {
    ".claude.json": json.dumps({"mcpServers": {"db": {"env": {"KEY": "hush"}}}, "draft": "\ud83d"}, indent=2),
    ".claude/settings.json": json.dumps({"model": "x", **THEIR_HOOKS}, indent=4) + "\n",
    ".codex/config.toml": '# Mine\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "hush" # ours\n\n[tui]\ntheme = "x"\n',
    ".codex/hooks.json": json.dumps(THEIR_HOOKS, indent="\t") + "\n",
}
TOOLS = ("claude-code", "codex")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The user's, which the agents keep their settings in."""
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.delenv("CODEX_HOME", raising=False)
    return tmp_path / "user"


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    return tmp_path / "shop"


def registered(home, tool):
    """The MCP server, and the last hook of each event."""
    if tool == "codex":
        servers, file = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"], ".codex/hooks.json"
    else:
        servers, file = json.loads((home / ".claude.json").read_text())["mcpServers"], ".claude/settings.json"
    hooks = json.loads((home / file).read_text())["hooks"]
    return servers["dreamdesk"], {event: groups[-1]["hooks"][0] for event, groups in hooks.items()}


def transcript(path, tool, *said, cwd=""):
    records = [{"type": "session_meta", "payload": {"id": path.stem, "cwd": str(cwd)}}] * (tool == "codex")
    for words in said:
        codex = {"type": "event_msg", "payload": {"type": "user_message", "message": words}}
        claude = {"type": "user", "sessionId": path.stem, "cwd": str(cwd), "message": {"content": words}}
        records.append(codex if tool == "codex" else claude)
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def fire(hook, env=None, **event):
    """As an agent does: through a shell, waiting until the hook's output has closed."""
    done = subprocess.run(
        hook["command"], shell=True, input=json.dumps(event, default=str), capture_output=True, text=True, env=env
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else None


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("existing", [EXISTING, {}], ids=["settings", "none"])
def test_settings_are_kept_and_removal_undoes_it(cli, home, tool, existing, settings):
    for name, text in existing.items():
        write(home / name, text)
    done = cli("connect", tool, "--yes")
    assert ("SessionEnd" in done.err, "hush" in done.err) == (True, False)
    assert '"type": "command",' in done.err
    server, hooks = registered(home, tool)
    assert (os.access(server["command"], os.X_OK), sorted(hooks)) == (True, ["SessionEnd", "SessionStart"])
    for name, text in existing.items():
        assert {line.rstrip(",") for line in text.splitlines()} <= {
            line.rstrip(",") for line in contents(home)[name].splitlines()
        }
    assert cli("connect", tool, "--yes", "--json").json["changes"] == {}
    assert [each["tool"] for each in cli("connect", "--json").json] == [tool]

    cli("connect", tool, "--remove", "--yes")
    assert contents(home) == existing
    assert not any((settings.HOME / "connections").iterdir())
    assert "nothing to undo" in cli("connect", tool, "--remove").out


def test_it_shows_the_change_and_asks_first(cli, home, monkeypatch):
    assert str(home / ".claude.json") in cli("connect", "claude-code", "--dry-run").out
    monkeypatch.setattr("sys.stdin", io.StringIO("\ny\n"))
    assert (cli("connect", "claude-code").status, contents(home)) == (1, {})
    assert cli("connect", "claude-code", "--no-capture").status == 0
    assert list(registered(home, "claude-code")[1]) == ["SessionStart"]


def test_for_one_project_nothing_is_set_for_others(cli, home, shop):
    for tool in TOOLS:
        cli("connect", tool, "--folder", shop, "--yes")
    written = [name for name in sorted(contents(shop)) if not name.endswith(".gitignore")]
    assert written == [".claude/settings.local.json", ".codex/config.toml", ".codex/hooks.json"]
    [own] = map(json.loads, contents(home).values())
    assert (list(own), list(own["projects"][str(shop)]["mcpServers"])) == (["projects"], ["dreamdesk"])
    for tool in TOOLS:
        cli("connect", tool, "--folder", shop, "--remove", "--yes")
    assert (contents(home), [path.name for path in shop.iterdir()]) == ({}, [".git"])


def test_moved_and_linked_settings_are_followed(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    real = write(tmp_path / "dotfiles" / "codex.toml", 'model = "x"\n')
    real.chmod(0o640)
    (tmp_path / "codex").mkdir()
    (tmp_path / "codex" / "config.toml").symlink_to(real)
    for tool in TOOLS:
        cli("connect", tool, "--yes")
    assert (contents(home), sorted(contents(tmp_path / "claude"))) == ({}, [".claude.json", "settings.json"])
    assert ("[mcp_servers.dreamdesk]" in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize(
    ("tool", "name", "text", "complaint"),
    [
        ("claude-code", ".claude/settings.json", '{"model": // mine', "line 1"),
        ("claude-code", ".claude/settings.json", '{"hooks": []}', "unexpected type"),
        ("claude-code", ".claude.json", '{"mcpServers": {"dreamdesk": {"url": "x"}}}', "by hand"),
        ("codex", ".codex/config.toml", "model = ", "line 1"),
    ],
)
def test_settings_that_it_cannot_keep_are_left_alone(cli, home, tool, name, text, complaint):
    write(home / name, text)
    done = cli("connect", tool, "--yes")
    assert (done.status, complaint in done.err, contents(home)) == (1, True, {name: text})


def test_a_local_session_is_captured_and_the_next_opens_with_it(home, shop, desk):
    desk.env["HOME"] = str(home)
    desk.json("connect", "claude-code", "--yes", "--wait", 120)
    server, hooks = registered(home, "claude-code")
    env = {name: value for name, value in desk.env.items() if name != "DREAMDESK_HOME"}
    fire(hooks["SessionEnd"], env, transcript_path=transcript(home / "s1.jsonl", "claude-code", RULE, cwd=shop))
    folder = desk.home / "connections" / "claude-code"
    wait_for(lambda: any(folder.glob("sent/*")) and not any(folder.glob("waiting/*")), 120)
    desk.json("dream"), desk.json("approve", "--all")

    note = fire(hooks["SessionStart"], env, cwd=shop)
    assert note["hookEventName"] == "SessionStart"
    assert note["additionalContext"].startswith(MEMORY_MARKER)
    assert RULE in note["additionalContext"]
    started = StdioServerParameters(command=server["command"], args=server["args"], env=env, cwd=shop)
    assert RULE in text_of(over_mcp(started, ("recall", {"query": "linter"}))[0])


@pytest.fixture
def connect_to(cli, home, token_for, monkeypatch, settings):
    def connect_to(address, tool="codex", *options):
        monkeypatch.setenv("DREAMDESK_TOKEN", token := token_for())
        assert cli("connect", tool, "--url", address, "--yes", *options).status == 0
        assert token not in str(contents(home))
        return Connection.load(settings.HOME / "connections" / tool)

    return connect_to


def test_a_remote_one_needs_a_token_that_works(cli, home, address, monkeypatch):
    assert "DREAMDESK_TOKEN" in cli("connect", "codex", "--url", address, "--yes").err
    monkeypatch.setenv("DREAMDESK_TOKEN", "wrong")
    assert "unknown or revoked" in cli("connect", "codex", "--url", address, "--yes").err
    assert (cli("connect", "codex", "--url", "example.com").status, contents(home)) == (2, {})


def test_a_remote_one_that_hangs_holds_nothing_up_and_loses_nothing(serve, connect_to, home, shop, store, known):
    port = free_port()
    with serve(port) as address:
        folder = connect_to(address).folder
    server, hooks = registered(home, "codex")
    started = StdioServerParameters(command=server["command"], args=server["args"], cwd=shop)
    with socket.create_server(("127.0.0.1", port)):  # it takes connections, and never answers
        assert fire(hooks["SessionStart"], cwd=shop) is None
        assert (folder / "down").exists()
        fire(hooks["SessionEnd"], transcript_path=transcript(home / "s1.jsonl", "codex", OTHER_RULE, cwd=shop))
        assert len(over_mcp(started, ())[0].tools) == 7
    wait_for(lambda: any(folder.glob("waiting/*")) and (folder / "problem").exists())
    assert OTHER_RULE not in str(contents(folder))

    with serve(port):
        assert fire(hooks["SessionStart"], cwd=shop) is None  # it does not wait to find out
        wait_for(lambda: not (folder / "down").exists())
        assert store.sources.get(external_id="s1").project == "shop"
        connect_to(address, "codex", "--wait", 60)
        assert RULE in fire(hooks["SessionStart"], cwd=shop)["additionalContext"]
        [found] = over_mcp(started, ("grep_pages", {"pattern": "linter|Oslo"}))
        assert (RULE in text_of(found), "Oslo" in text_of(found)) == (True, False)


@pytest.mark.parametrize("tool", TOOLS)
def test_an_incognito_session_is_neither_sent_nor_kept_waiting(serve, connect_to, home, tool, monkeypatch):
    with serve() as address:
        connection = connect_to(address, tool)
    typed = transcript(home / "s1.jsonl", tool, RULE, "#incognito", OTHER_RULE)
    Outbox(connection).deliver(str(typed))  # it would raise if it tried the server

    late = transcript(home / "s2.jsonl", tool, RULE)
    with monkeypatch.context() as patch:
        patch.setenv("DREAMDESK_INCOGNITO", "1")
        Outbox(connection).deliver(str(late))
    Outbox(connection).deliver(str(late))  # resumed without the variable
    assert not any(connection.folder.glob("waiting/*"))
    with pytest.raises(Unavailable):
        Outbox(connection).deliver(str(transcript(home / "s3.jsonl", tool, RULE)))


@pytest.mark.parametrize("tool", TOOLS)
def test_a_session_that_turns_incognito_is_taken_back_by_its_id(address, connect_to, home, store, tool, monkeypatch):
    outbox, sent = Outbox(connect_to(address, tool)), []
    outbox.deliver(str(transcript(home / "s1.jsonl", tool, RULE)))
    assert Turn.objects.get().text == RULE
    send = outbox._send
    monkeypatch.setattr(outbox, "_send", lambda content, *more: (sent.append(content), send(content, *more)))
    outbox.deliver(str(transcript(home / "s1.jsonl", tool, RULE, "#incognito", OTHER_RULE)))
    assert (store.sources.get().state, Turn.objects.count()) == ("incognito", 0)
    assert (len(sent), b"release" in sent[0], b"linter" in sent[0]) == (1, False, False)


def test_subagents_go_along_and_a_bad_session_holds_up_no_other(address, connect_to, home, store, cli):
    outbox = Outbox(connect_to(address, "claude-code"))
    outbox.deliver(str(write(home / "broken.jsonl", '{"type": "user", \n{]\n')))
    assert "cannot be read" in cli("connect").out
    outbox.deliver(str(home / "never-written.jsonl"))
    helper = {
        "type": "assistant",
        "sessionId": "s1",
        "isSidechain": True,
        "agentId": "a1",
        "message": {"content": "Hm."},
    }
    write(home / "s1" / "subagents" / "agent-a1.jsonl", json.dumps(helper) + "\n")
    outbox.deliver(str(transcript(home / "s1.jsonl", "claude-code", RULE)))
    assert list(store.sources.get().turns.order_by("number").values_list("text", "thread")) == [
        (RULE, ""),
        ("Hm.", "a1"),
    ]
    assert cli("connect", "--json").json[0] | {"url": ""} == {
        "tool": "claude-code",
        "folder": None,
        "store": "default",
        "url": "",
        "waiting": 0,
        "problem": None,
    }
