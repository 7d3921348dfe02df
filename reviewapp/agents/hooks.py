"""What a connected agent runs: `python -m reviewapp.agents.hooks EVENT FOLDER`.

The agent waits for `start` and `end`, so they load little, leave slow work to `send` in a process of its own, and
never fail.
"""

if __name__ == "__main__":  # before anything else is loaded
    from reviewapp.installation.environment import prefer_own_modules

    prefer_own_modules()

import json
import os
import subprocess
import sys
import threading
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from memoryapp.core.errors import describe
from reviewapp.agents.connection import DOWN, PROBLEM, WAITING, Connection, is_started_incognito


def start(connection: Connection) -> None:
    """Prints the opening note. Once a server has not answered, nobody waits for it until `send` has reached it."""
    event = json.load(sys.stdin)
    working_in, note = Path(event.get("cwd") or Path.cwd()), []
    if is_started_incognito() and event.get("session_id") and not connection.url:
        _keep_out(connection, event["session_id"])

    def fetch() -> None:
        with suppress(Exception):
            memory, project = connection.open(working_in)
            note.append(memory.opening_note(project=project)["text"])

    if not (connection.folder / DOWN).exists():
        fetching = threading.Thread(target=fetch, daemon=True)
        fetching.start()
        fetching.join(connection.wait)
    if note and note[0]:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": note[0]}}))
    if not note and connection.url:
        (connection.folder / DOWN).touch()
    if (connection.folder / DOWN).exists() or any(connection.folder.glob(f"{WAITING}/*")):
        _send_apart(connection, "")


def end(connection: Connection) -> None:
    _send_apart(connection, json.load(sys.stdin).get("transcript_path") or "")


def send(connection: Connection) -> None:
    from reviewapp.agents.capture import Outbox

    Outbox(connection).deliver(os.fsdecode(sys.stdin.buffer.read()))


def mcp(connection: Connection) -> None:
    """Serves MCP. A remote server is first called by a tool, so one that is down does not hold up the start."""
    memory, project = connection.open(Path.cwd())
    if connection.url:
        from reviewapp.agents.tools import build_server

        build_server(lambda _: nullcontext(memory), project).run()
    else:
        from reviewapp.agents.serving import serve_stdio

        serve_stdio(connection.store, connection.profile, project)


def _keep_out(connection: Connection, session_id: str) -> None:
    """Queues the session's id now, since a watched folder may bring its log before it ends, and it may never end."""
    staged = connection.folder / f"started-{os.getpid()}"
    staged.write_text(json.dumps({"format": connection.tool, "id": session_id, "until": datetime.now(UTC).isoformat()}))
    (connection.folder / WAITING).mkdir(exist_ok=True)
    staged.replace(connection.folder / WAITING / staged.name)


def _send_apart(connection: Connection, transcript: str) -> None:
    """Starts `send` in its own session and on none of the agent's pipes, so it is neither waited for nor ended."""
    child = subprocess.Popen(
        connection.command("send"),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert child.stdin
    with child.stdin:
        child.stdin.write(os.fsencode(transcript))


def main(event: str, folder: str) -> int:
    if os.environ.get("DREAMDESK_DREAMING"):  # the agent is a dream's model, and this is no session of the user's
        return 0
    os.umask(0o077)
    try:
        {"start": start, "end": end, "send": send, "mcp": mcp}[event](Connection.load(Path(folder)))
    except Exception as error:
        with suppress(OSError):
            Path(folder, PROBLEM).write_text(describe(error))
        if event == "mcp":
            print(f"dreamdesk: {describe(error)}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # a note that came too late is not waited for
