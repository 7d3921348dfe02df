"""Connecting a coding agent."""

from __future__ import annotations

import getpass
import hashlib
import os
import re
import shutil
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from reviewapp.project.commands.grammar import argument, command, flag, number, one_of
from reviewapp.project.commands.shared import show, store_of, warn

if TYPE_CHECKING:
    from reviewapp.agents.connection import Connection

NEXT = {
    "claude-code": "Start a new Claude Code session; /mcp there lists dreamdesk.",
    "codex": "Start a new Codex session, and trust the new hooks under /hooks. It must trust the project too.",
}
SKILL = {"claude-code": "/dream", "codex": "$dream"}


def _address(text: str) -> str:
    try:
        url = urlsplit(text)
        is_plain = url.port != 0 and not (url.username or url.query or url.fragment)
    except ValueError:
        is_plain = False
    if not (is_plain and url.scheme in ("http", "https") and url.hostname):
        raise ArgumentTypeError("it must be an address such as https://memory.example.com")
    return text.rstrip("/").removesuffix("/mcp")


@command("Give a coding agent this memory and capture its sessions, or list the connections.")
@argument("tool", nargs="?", choices=("claude-code", "codex"))
@argument("--folder", type=Path, metavar="DIR", help="only for the project there (default: for all)")
@argument("--project", default="", metavar="NAME", help="default: found from each session's folder")
@one_of(
    argument("--url", type=_address, help="of a remote Dreamdesk; the token is asked for, or DREAMDESK_TOKEN"),
    argument("--profile", default="default", metavar="NAME", help="for a local one (default: %(default)s)"),
)
@flag("--no-capture", "hand in no sessions")
@flag("--no-note", "open sessions with no note")
@flag("--dream-skill", "add a skill by which the agent can be the model of a dream")
@argument("--wait", type=number, metavar="N", help="seconds for the note (default: 4; remote, 1)")
@flag("--remove", "undo it")
@one_of(flag("--yes", "do not ask first"), flag("--dry-run", "only show what would change"))
def connect(args: Namespace) -> int:
    if args.tool is None:
        if args.remove or args.url or args.folder or args.dream_skill:
            args.usage_error("name the tool: claude-code or codex")
        return _list(args)
    if args.dream_skill and args.url:
        args.usage_error("--dream-skill needs a Dreamdesk on this machine, since only its operator can read prompts")
    if not connect_tool(args, _confirmed):
        raise DreamdeskError("Nothing was changed. Answer y, or add --yes.")
    return 0


def connect_tool(args: Namespace, confirm: Callable[[], bool]) -> bool:
    """Shows what would change, and changes it once that is confirmed. Returns False if it is declined."""
    from django.conf import settings

    from reviewapp.agents.connection import DOWN
    from reviewapp.agents.dream_skill import skill_edits
    from reviewapp.agents.tool_settings import edits_for
    from reviewapp.installation import hook_settings

    connection = _connection(args)
    wanted = {"mcp": True, "start": not args.no_note, "end": not args.no_capture}
    edits = edits_for(connection, [event for event in wanted if wanted[event] and not args.remove])
    edits += skill_edits(connection, is_wanted=args.dream_skill and not args.remove)
    changes = {str(edit.path): diff for edit in edits if (diff := edit.diff())}
    lines = [line for path, diff in changes.items() for line in (path, *diff, "")]
    if not args.remove:
        lines.append(f"{_summary(connection)}. {'No' if args.no_capture else 'Each finished'} session is handed in.")
    elif waiting := _waiting(connection):
        lines.append(f"{count(waiting, 'session')} not yet handed in will be left out.")
    if lines and not args.dry_run:
        warn("\n".join(lines))
    data = {"tool": args.tool, "changes": changes, "applied": False}
    if args.dry_run or (args.remove and not (changes or connection.folder.exists())):
        show(args, data, lines or ["It is not connected, so there is nothing to undo."])
        return True
    if not (args.yes or confirm()):
        return False

    if not args.remove:
        connection.save()
        (connection.folder / DOWN).unlink(missing_ok=True)
    for edit in edits:
        edit.apply()
    if args.remove:
        shutil.rmtree(connection.folder, ignore_errors=True)
    hook_settings.remember(settings.HOME)
    done = f"Connected. {NEXT[args.tool]}" + f" {SKILL[args.tool]} there runs a dream." * args.dream_skill
    show(args, data | {"applied": True}, ["Removed." if args.remove else done])
    return True


def _connection(args: Namespace) -> Connection:
    from django.conf import settings

    from memoryapp.serving.profiles import find_profile
    from reviewapp.agents.connection import Connection

    only_in = str(args.folder.expanduser().resolve()) if args.folder else ""
    name = f"{args.tool}-{hashlib.sha256(only_in.encode()).hexdigest()[:8]}" if only_in else args.tool
    folder = Path(settings.HOME, "connections", name)
    if args.remove:
        return Connection(folder, args.tool, only_in)
    if only_in and not Path(only_in).is_dir():
        raise DreamdeskError(f"{args.folder} is not a folder. Name the project's.")
    if args.url:
        token = _checked_token(args.url, args.store)
    else:
        token = ""
        find_profile(store_of(args), args.profile)
    wait = args.wait or (1 if args.url else 4)
    return Connection(folder, args.tool, only_in, args.store, args.profile, args.project, args.url or "", token, wait)


def _checked_token(url: str, store: str) -> str:
    """Asks for the token and tries it. As an argument, other users and the shell's history would see it."""
    from reviewapp.agents.remote import RemoteMemory

    token = (os.environ.get("DREAMDESK_TOKEN") or (getpass.getpass("Token: ") if sys.stdin.isatty() else "")).strip()
    if not re.fullmatch(r"[\w-]+", token, re.ASCII):
        raise DreamdeskError("A remote Dreamdesk needs a token. Set DREAMDESK_TOKEN to one from its settings.")
    if url.startswith("http:") and urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
        warn(f"dreamdesk: {url} is not https, so the token and unredacted sessions will travel unencrypted.")
    RemoteMemory(url, token, store).list_pages("-")
    return token


def _confirmed() -> bool:
    print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _list(args: Namespace) -> int:
    from django.conf import settings

    from reviewapp.agents.connection import FILE, PROBLEM, Connection

    data, lines = [], []
    for file in sorted(Path(settings.HOME, "connections").glob(f"*/{FILE}")):
        connection = Connection.load(file.parent)
        problem = (connection.folder / PROBLEM).read_text() if (connection.folder / PROBLEM).exists() else None
        about = {
            "tool": connection.tool,
            "folder": connection.only_in or None,
            "store": connection.store,
            "url": connection.url or None,
        }
        data.append({**about, "waiting": _waiting(connection), "problem": problem})
        lines.append(
            f"{_summary(connection)}; {count(_waiting(connection), 'session')} waiting. {problem or ''}".rstrip()
        )
    show(args, data, lines or ["No agent is connected. Try `dreamdesk connect claude-code` or `connect codex`."])
    return 0


def _summary(connection: Connection) -> str:
    where, there = connection.only_in or "every project", connection.url or "this machine"
    return f"{connection.tool}, in {where}, uses the store {connection.store} on {there}"


def _waiting(connection: Connection) -> int:
    from reviewapp.agents.connection import WAITING

    return len(list(connection.folder.glob(f"{WAITING}/*")))
