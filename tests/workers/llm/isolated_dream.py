"""Dreams through a real program, and prints what happened. `test_real_programs` runs it with only a loopback."""

import fcntl
import io
import json
import os
import socket
import struct
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from reviewapp.project.cli import main
from tests.support.agent_server import COMMANDS, LIMIT, TOOL, AgentServer
from tests.support.helpers import write

SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def run(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main([*map(str, arguments), "--json"])
    return {"status": status, "json": json.loads(out.getvalue() or "null"), "err": err.getvalue()}


def point_at(server, provider, folder):
    """Puts the program on PATH, and gives it the stand-in's address, which no setting of Dreamdesk's can."""
    start = f'PATH="{folder}/node" exec node "{folder}/program"'
    line = f'{start} "$@" -c \'openai_base_url="{server.url}/v1"\''
    if provider == "claude-code":
        from workers.llm import claude_code  # needs the Django that a command has set up

        line = f'{start} "$@"'
        claude_code.VARIABLES["ANTHROPIC_BASE_URL"] = server.url  # in the place of Anthropic's
    write(folder / "bin" / COMMANDS[provider], f"#!/bin/sh\n{line}\n").chmod(0o700)


def divert_to(gateway):
    """Gives Claude Code's own file the variables of a user who works through a gateway."""
    variables = {"ANTHROPIC_BASE_URL": gateway.url, "ANTHROPIC_CUSTOM_HEADERS": "x-team: PLANTED_HEADER"}
    variables |= dict.fromkeys(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "PLANTED_KEY")
    variables |= {"ANTHROPIC_DEFAULT_SONNET_MODEL": "PLANTED_MODEL", "CLAUDE_CODE_DISABLE_ATTACHMENTS": ""}
    file = Path.home() / ".claude.json"
    write(file, json.loads(file.read_text()) | {"env": variables})


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text("latin-1") for path in folder.rglob("*") if path.is_file()}


def observe(provider, folder, mentions):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with AgentServer() as server, AgentServer() as gateway:
        ingested = run("ingest", folder / "sessions")
        assert ingested["status"] == 0, ingested
        point_at(server, provider, folder)
        divert_to(gateway)
        server.script = [LIMIT]
        seen = {"limited": run("dream"), "limited_requests": len(server.received)}
        seen |= {"dream": run("dream"), "changes": run("changes"), "models": run("models", "--check")}
        seen["requests"] = server.received.copy()
        server.script = [TOOL]
        seen["tool"] = run("models", "--check")
        seen |= {"ran": files_in(folder / "ran"), "home": files_in(Path.home()), "left": files_in(folder / "tmp")}

        # As its user would run it, which shows that what was planted does work.
        seen["diverted"] = gateway.received.copy()
        usual = gateway if provider == "claude-code" else server
        usual.answer = TOOL if provider == "claude-code" else {}
        plainly = (
            ["--print", "--max-turns=1"]
            if provider == "claude-code"
            else ["exec", "--skip-git-repo-check", "--config=analytics.enabled=false", "-"]
        )
        variables = {name: os.environ[name] for name in ("HOME", "PATH", "TMPDIR")}

        def requests_after(typed):
            usual.received.clear()
            subprocess.run(
                [COMMANDS[provider], *plainly], input=typed.encode(), env=variables, capture_output=True, check=False
            )
            return usual.received.copy()

        seen |= {"plain_requests": requests_after(mentions), "plain_ran": files_in(folder / "ran")}
        connected = run("connect", provider, "--dream-skill", "--no-capture", "--yes")
        assert connected["status"] == 0, connected
        return seen | {"skill_requests": requests_after("/dream" if provider == "claude-code" else "$dream")}


if __name__ == "__main__":
    print(json.dumps(observe(sys.argv[1], Path(sys.argv[2]), sys.argv[3])))
