"""`setup`: from nothing to a first review. Each step is a module here, and asks before it reads, sends or writes."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from reviewapp.installation.config import PARSERS, Config
from reviewapp.project.commands import serving
from reviewapp.project.commands.grammar import argument, command, day, flag, port, section
from reviewapp.project.commands.setup.dialogue import Dialogue, InputEnded, short_path
from reviewapp.project.commands.shared import show, store_flag, store_of, warn

if TYPE_CHECKING:
    from memoryapp.models import Store


@command("Go from nothing to a first review, with a question before each step.", indexes=False)
@argument("paths", nargs="*", type=Path, metavar="PATH", help="sessions to read, instead of the logs that it finds")
@flag("--yes", "agree to each step, but choose no provider and start no console")
@section(
    "sessions",
    argument("--only", action="append", default=[], metavar="PROJECT", help="take only this one; can be repeated"),
    argument("--skip", action="append", default=[], metavar="PROJECT", help="leave this one out; can be repeated"),
    argument("--since", type=day, default=date.min, metavar="DATE", help="leave out what began earlier"),
    argument("--until", type=day, default=date.max, metavar="DATE", help="leave out what began later"),
)
@section(
    "model",
    argument("--provider", metavar="NAME", help=PARSERS["model_provider"][1]),
    argument("--base-url", metavar="URL", help="the address of an openai server, or of a gateway"),
    argument("--model", metavar="NAME", help="the model that reads the sessions"),
    argument("--key-file", type=Path, metavar="FILE", help="holds the key; /dev/stdin takes it from a pipe"),
)
@section(
    "steps",
    flag("--no-dream", "do not dream"),
    flag("--no-connect", "connect no agent"),
    flag("--no-console", "do not start the console"),
    argument("--port", type=port, metavar="N", help="for the console"),
)
def setup(args: Namespace) -> int:
    from memoryapp.accounts.stores import ensure_store

    if not args.provider and (args.base_url or args.model or args.key_file):
        args.usage_error("--base-url, --model and --key-file need --provider")
    ensure_store(args.store)
    dialogue, store = Dialogue(args), store_of(args)
    try:
        with redirect_stdout(sys.stderr):  # of the commands that it runs
            result = _steps(dialogue, store)
        dialogue.heading("5. Review")
        show(args, result, _standing(store, result["pending"]))
        if not (args.yes or args.json or args.no_console) and dialogue.confirm("Open the console?", default=True):
            _open_console(args)
        else:
            warn(f"`dreamdesk up` starts the console, and `dreamdesk changes{store_flag(args)}` lists the queue.")
    except InputEnded:
        warn("")
        raise DreamdeskError(
            "The input ended before an answer. What was done stays; run it again to go on, or add --yes in a script."
        ) from None
    except KeyboardInterrupt:
        warn("")
        raise
    return int(dialogue.has_failed)


def _steps(dialogue: Dialogue, store: Store) -> dict[str, Any]:
    from django.conf import settings

    from reviewapp.auditing.json_shapes import dream_json
    from reviewapp.models import Change
    from reviewapp.project.commands.setup import agents, dreaming, provider, sessions
    from reviewapp.repository.projection import project

    args, dream, connected = dialogue.args, None, []
    flagged = provider.flagged_choice(dialogue)
    project(store)
    dialogue.say(f"Dreamdesk keeps its data in {short_path(settings.HOME)}.")
    if settings.CONFIG.embedding_model == Config.embedding_model and not store.dreams.exists():
        dialogue.say("A dream or the console downloads a 23 MB model, once. DREAMDESK_EMBEDDING_MODEL=off stops that.")
    if not args.yes:
        dialogue.say("You can say no to any step, stop with Ctrl-C, and run this again.")
    dialogue.heading("1. Your sessions")
    handed_in = sessions.hand_in(dialogue, store)
    dialogue.heading("2. The model")
    may_dream = provider.choose(dialogue, store, flagged)
    if may_dream and not args.no_dream:
        dialogue.heading("3. The dream")
        dream = dreaming.dream(dialogue, store)
    if not args.no_connect:
        dialogue.heading("4. Your agent")
        connected = agents.connect(dialogue, store, handed_in)
    return {
        "logs": [vars(logs) | {"agent": logs.agent or None, "path": str(logs.path)} for logs in handed_in.logs],
        "stored": handed_in.sources,
        "left_out": handed_in.left_out,
        "provider": settings.CONFIG.model_provider,
        "dream": dream and dream_json(dream),
        "connected": connected,
        "pending": store.changes.filter(state=Change.State.PENDING).count(),
    }


def _standing(store: Store, pending: int) -> list[str]:
    from reviewapp.dreams.handoff import is_waiting, waiting_words
    from reviewapp.models import Dream

    queue = f"{count(pending, 'change')} to review." if pending else "Nothing to review yet."
    waits = any(map(is_waiting, store.dreams.filter(state=Dream.State.RUNNING)))
    return [f"{queue} Agents recall only what you approve.", *([waiting_words(store)] if waits else [])]


def _open_console(args: Namespace) -> None:
    try:
        serving.serve(serving.up.called_from(args, *([] if args.port is None else ["--port", str(args.port)])), _browse)
    except serving.AlreadyRunning:
        link = serving.sign_in_link(args)
        print(f"The console is running already. This link signs you in once:\n\n    {link}\n", flush=True)
        _browse(link)


def _browse(link: str) -> None:
    import webbrowser

    # Without a desktop, a text browser would take over the terminal and use the link up.
    if sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(link)
