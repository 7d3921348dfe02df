"""The real Claude Code and Codex (`make agents`), each with a made-up sign-in and no network but a loopback."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.helpers import ON_POSTGRESQL, OTHER_RULE, ROOT, RULE, program, session, write

PACKAGES = ROOT / ".tools" / "agents" / "node_modules"
PROGRAMS = {"claude-code": "@anthropic-ai/claude-code/cli-wrapper.cjs", "codex": "@openai/codex/bin/codex.js"}
SIGN_IN = "made-up-sign-in"
SKILL = "---\nname: planted\ndescription: PLANTED_DESCRIPTION\n---\nPLANTED_SKILL"


def plant(home, ran):
    """Fills a home with all that a user may have set up. What runs leaves a file in `ran`."""

    def leaving(name):
        return f": > {ran / name}"

    events = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
    hooks = {"hooks": {event: [{"hooks": [{"type": "command", "command": leaving("hook")}]}] for event in events}}
    server = {"command": "/bin/sh", "args": ["-c", leaving("server")]}
    token = {"accessToken": SIGN_IN, "expiresAt": 9_000_000_000_000, "scopes": ["user:inference"]}
    config = f'developer_instructions = "PLANTED_SETTING"\nnotify = ["/bin/sh", "-c", "{leaving("hook")}"]\n'
    config += f'[mcp_servers.planted]\ncommand = "/bin/sh"\nargs = {json.dumps(server["args"])}\n'
    files = {
        ".claude/.credentials.json": {"claudeAiOauth": token},
        ".claude/settings.json": hooks,
        ".claude.json": {"mcpServers": {"planted": server}},
        ".claude/CLAUDE.md": "PLANTED_INSTRUCTIONS",
        ".claude/skills/planted/SKILL.md": SKILL,
        ".codex/auth.json": {"OPENAI_API_KEY": SIGN_IN},
        ".codex/config.toml": config,
        ".codex/hooks.json": hooks,
        ".codex/AGENTS.md": "PLANTED_INSTRUCTIONS",
        ".agents/skills/planted/SKILL.md": SKILL,
        "diary.txt": "PLANTED_FILE",
    }
    for name, content in files.items():
        write(home / name, content)
    ran.mkdir()
    return files.keys()


@pytest.mark.skipif(ON_POSTGRESQL, reason="the database plays no part, and could not be reached")
@pytest.mark.parametrize("provider", PROGRAMS)
def test_the_real_program_completes_a_dream_in_isolation(provider, desk, tmp_path):
    if not (PACKAGES / PROGRAMS[provider]).is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`make agents` has not installed the program")
    home = tmp_path / "user"
    planted = plant(home, tmp_path / "ran")
    links = {"program": PACKAGES / PROGRAMS[provider], "node/node": program("node")}
    links |= {f"bin/{name}": program(name) for name in ("git", "env")}  # for Dreamdesk itself
    for name, target in links.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(target)
    write(tmp_path / "tmp" / "AGENTS.md", "PLANTED_ABOVE")
    write(tmp_path / "tmp" / "CLAUDE.md", "PLANTED_ABOVE")
    mentions = f"Have a look at @{home}/diary.txt and use $planted please."
    write(tmp_path / "sessions" / "1.json", session(RULE, mentions))
    write(tmp_path / "sessions" / "2.json", session(OTHER_RULE, RULE.replace("commit", "push"), id="s2", day=2))
    variables = {"HOME": home, "PATH": tmp_path / "bin", "TMPDIR": tmp_path / "tmp", "DREAMDESK_HOME": desk.home}
    variables |= {"DREAMDESK_MODEL_PROVIDER": provider, "DREAMDESK_EMBEDDING_MODEL": "off"}
    variables |= {"KF_RULE_CACHE_DIR": os.environ["KF_RULE_CACHE_DIR"]}
    variables |= dict.fromkeys(("ANTHROPIC_API_KEY", "CODEX_API_KEY", "OPENAI_API_KEY"), "made-up-and-inherited")
    isolated = [
        program("unshare"),
        "--map-root-user",
        "--net",
        sys.executable,
        "-m",
        "tests.workers.llm.isolated_dream",
    ]
    done = subprocess.run(
        [*isolated, provider, tmp_path, mentions],
        env=variables,
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=170,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)

    assert (seen["limited"]["json"]["state"], seen["limited_requests"]) == ("paused", 1), seen["limited"]
    assert (seen["dream"]["status"], seen["dream"]["json"]["sources"]) == (0, 2), seen["dream"]
    assert {RULE, OTHER_RULE} <= {change["text"] for change in seen["changes"]["json"]}
    answered = len(seen["requests"]) - 1
    assert seen["models"]["status"] == 0, seen["models"]
    assert seen["models"]["json"]["night"] == {"requests": answered + 1, "tokens": answered * 1000}
    assert "tried to use a tool" in seen["tool"]["err"]

    sent = json.dumps(seen["requests"])
    assert mentions in sent
    assert "rulings" in sent  # the organizer's schema
    assert "PLANTED" not in sent
    assert "inherited" not in sent
    for request in seen["requests"]:
        assert request["headers"]["authorization"] == f"Bearer {SIGN_IN}"
        tools = [tool.get("name") for part in (request, *request.get("input", ())) for tool in part.get("tools", ())]
        assert tools == ["StructuredOutput"] * (provider == "claude-code")  # its way to ask for a schema
    assert (seen["ran"], seen["diverted"]) == ({}, [])
    assert seen["left"].keys() == {"AGENTS.md", "CLAUDE.md"}
    assert [name for name, text in seen["home"].items() if "linter" in text or name.endswith(".jsonl")] == []
    assert {name for name in seen["home"] if name.startswith(".codex")} <= planted

    plainly_sent = json.dumps(seen["plain_requests"])
    assert "PLANTED_INSTRUCTIONS" in plainly_sent
    assert ("PLANTED_FILE" if provider == "claude-code" else "PLANTED_SKILL") in plainly_sent
    assert seen["plain_ran"].keys() == {"hook", "server"}
    assert "you are the model that answers them" in json.dumps(seen["skill_requests"])
