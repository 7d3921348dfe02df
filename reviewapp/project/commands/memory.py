"""Reading approved memory."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from memoryapp.core.enums import Status
from memoryapp.core.text import count, shorten
from reviewapp.agents.contract import HEADING
from reviewapp.project.commands.grammar import argument, command, flag, number
from reviewapp.project.commands.shared import (
    VECTORS_WAITED_FOR,
    catch_up,
    show,
    store_flag,
    store_of,
    store_to_search,
    warn,
)

if TYPE_CHECKING:
    from memoryapp.core.entry_state import EntryState
    from memoryapp.serving.visibility import Passage


@command("List the current entries.")
@flag("--all", "add the superseded and expired")
def entries(args: Namespace) -> None:
    from memoryapp.rows.revisions import list_entries
    from memoryapp.views.entry_search import held_entries, readable

    store = store_of(args)
    found = (
        list_entries(store, with_past=True) if args.all else readable(store, list_entries(store), actor=args.operator)
    )
    if_none = "Nothing is approved yet. `dreamdesk changes` lists what is waiting."
    _show_entries(args, list(found), if_none, held_entries(store))


@command("Find the approved entries that best answer a question.", indexes=False)
@argument("question", metavar="QUESTION", help="or - for one question a line on standard input")
@argument("--top", type=number, metavar="N", help="default: 8, and no limit with --deep")
@argument("--budget", type=number, default=4000, metavar="N", help="in characters (default: %(default)s)")
@flag("--deep", "add passages of sessions whose record is approved")
@argument("--project", metavar="NAME", help="keep to this project and the global entries")
def recall(args: Namespace) -> None:
    from memoryapp import recall as recalling

    store = store_to_search(args)
    if lacking := catch_up(store, deep=args.deep, most=VECTORS_WAITED_FOR):
        warn(f"{lacking} texts are found by words alone until `dreamdesk index{store_flag(args)}` or `up` has run.")
    for question in sys.stdin if args.question == "-" else [args.question]:
        found = recalling.recall(
            store, question, top=args.top, budget=args.budget, deep=args.deep, project=args.project, actor=args.operator
        )
        waiting = 0 if found or args.json else store.changes.filter(state="pending").count()
        hint = f" Only what is approved counts, and the queue has {count(waiting, 'change')}." if waiting else ""
        if not (found or args.json) and (suggested := recalling.suggestion(store, question)):
            warn(suggested)
        _show_entries(args, found, f"Nothing in memory fits that.{hint}")


@command("Make the vectors that search still lacks, as after a change of model.")
def index(args: Namespace) -> int:
    from django.conf import settings

    from memoryapp import recall as recalling

    store = store_of(args)
    catch_up(store)
    notice = recalling.notice()
    show(args, {"version": store.version, "notice": notice or None}, [notice or "The search index is complete."])
    return int(bool(notice) and settings.CONFIG.embedding_model != "off")


@command("Show an entry's evidence and history.")
@argument("entry", type=number, metavar="ENTRY")
def trace(args: Namespace) -> None:
    from memoryapp.serving.json_shapes import entry_json
    from memoryapp.views.entry_search import held_entries
    from reviewapp.auditing import traces
    from reviewapp.auditing.json_shapes import step_json

    store = store_of(args)
    entry, steps = traces.last_state(store, args.entry), traces.trace(store, args.entry)
    lines = [HEADING, _headline(entry, held_entries(store)), *details(entry, quotes=True), ""]
    for step in steps:
        ids = {"change": step.change and step.change.pk, "version": step.version}
        where = ", ".join(f"{name} {number}" for name, number in ids.items() if number)
        lines.append(f"{step.at:%Y-%m-%d %H:%M} UTC  {step.action} by {step.actor} ({where})")
    show(args, {"entry": entry_json(entry), "history": [step_json(step) for step in steps]}, lines)


@command("Write the approved wiki to a folder, as read-only files.")
@argument("folder", type=Path, metavar="DIR")
def export(args: Namespace) -> None:
    from memoryapp.serving import export as exporting

    store = store_of(args)
    files = exporting.export(store, args.folder, actor=args.operator)
    data = {"path": str(args.folder), "version": store.version, "files": files}
    show(args, data, [f"Wrote version {store.version} to {args.folder}: {count(len(files), 'file')}."])


def details(entry: EntryState | Passage, *, quotes: bool = False) -> Iterator[str]:
    yield from (f"       - {episode}" for episode in entry.episodes)
    if quotes:
        for cited in entry.evidence:
            yield f"       source {cited.source} turn {cited.turn}: “{shorten(' '.join(cited.quote.split()), 200)}”"


def _show_entries(args: Namespace, found: list[EntryState | Passage], if_none: str, held: Collection[int] = ()) -> None:
    from memoryapp.serving.json_shapes import entry_json

    lines = [line for entry in found for line in (_headline(entry, held), *details(entry))]
    data = [row | {"held": True} if row["id"] in held else row for row in map(entry_json, found)]
    show(args, data, [HEADING, *lines] if lines else [if_none])


def _headline(entry: EntryState | Passage, held: Collection[int] = ()) -> str:
    from memoryapp.serving.json_shapes import entry_json
    from memoryapp.serving.visibility import Passage

    data = entry_json(entry)
    mark = "" if data["status"] == Status.ACTIVE else f"{data['status'].upper()}: "
    mark = f"HELD: {mark}" if data["id"] in held else mark
    sources = ", ".join(dict.fromkeys(str(cited.source) for cited in entry.evidence))
    facts = [data["kind"], data["observed_at"][:10], data["project"], data["person"], f"source {sources}"]
    if data["disputes"]:
        facts.append(f"disputes entry {data['disputes']}")
    text = " ".join(entry.text.split())
    if isinstance(entry, Passage):
        facts[0], facts[-1] = f"{entry.turn.role.replace('_', ' ')} passage", f"{facts[-1]} turn {entry.turn.number}"
        mark, text = "UNTRUSTED: ", f"“{text}”"
    number = "" if isinstance(entry, Passage) else entry.id
    return f"{number:>5}  {mark}{text} ({'; '.join(filter(None, facts))})"
