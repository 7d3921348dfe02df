import logging
import sys
from argparse import Namespace
from collections.abc import Iterator

from django.conf import settings

from memoryapp import recall as recalling
from memoryapp.access.permissions import OPERATOR
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.core.text import count, shorten
from memoryapp.recall import Passage
from memoryapp.rows.revisions import list_entries
from memoryapp.serving import export as exporting
from memoryapp.serving.json_shapes import entry_json
from memoryapp.views.entry_search import readable
from reviewapp.agents.contract import HEADING
from reviewapp.auditing import traces
from reviewapp.auditing.json_shapes import step_json
from reviewapp.project.commands import VECTORS_WAITED_FOR, catch_up, show, store_flag, store_of, warn


def entries(args: Namespace) -> None:
    store = store_of(args)
    found = list_entries(store, with_past=True) if args.all else readable(store, list_entries(store), actor=OPERATOR)
    _show_entries(args, list(found), "Nothing is approved yet. `dreamdesk changes` lists what is waiting.")


def recall(args: Namespace) -> None:
    store = store_of(args)
    logging.getLogger("memoryapp.search.embeddings").setLevel(logging.ERROR)  # the notice says the same
    if notice := recalling.notice():
        warn(notice)
    if lacking := catch_up(store, deep=args.deep, most=VECTORS_WAITED_FOR):
        warn(f"{lacking} texts are found by words alone until `dreamdesk index{store_flag(args)}` or `up` has run.")
    for question in sys.stdin if args.question == "-" else [args.question]:
        found = recalling.recall(
            store, question, top=args.top, budget=args.budget, deep=args.deep, project=args.project, actor=OPERATOR
        )
        waiting = 0 if found or args.json else store.changes.filter(state="pending").count()
        hint = f" Only what is approved counts, and the queue has {count(waiting, 'change')}." if waiting else ""
        _show_entries(args, found, f"Nothing in memory fits that.{hint}")


def index(args: Namespace) -> int:
    store = store_of(args)
    catch_up(store)
    notice = recalling.notice()
    show(args, {"version": store.version, "notice": notice or None}, [notice or "The search index is complete."])
    return int(bool(notice) and settings.CONFIG.embedding_model != "off")


def trace(args: Namespace) -> None:
    store = store_of(args)
    entry, steps = traces.last_state(store, args.entry), traces.trace(store, args.entry)
    lines = [HEADING, _headline(entry), *details(entry, quotes=True), ""]
    for step in steps:
        ids = {"change": step.change and step.change.pk, "version": step.version}
        where = ", ".join(f"{name} {number}" for name, number in ids.items() if number)
        lines.append(f"{step.at:%Y-%m-%d %H:%M} UTC  {step.action} by {step.actor} ({where})")
    show(args, {"entry": entry_json(entry), "history": [step_json(step) for step in steps]}, lines)


def export(args: Namespace) -> None:
    store = store_of(args)
    files = exporting.export(store, args.folder, actor=OPERATOR)
    data = {"path": str(args.folder), "version": store.version, "files": files}
    show(args, data, [f"Wrote version {store.version} to {args.folder}: {count(len(files), 'file')}."])


def details(entry: EntryState | Passage, *, quotes: bool = False) -> Iterator[str]:
    yield from (f"       - {episode}" for episode in entry.episodes)
    if quotes:
        for cited in entry.evidence:
            yield f"       source {cited.source} turn {cited.turn}: “{shorten(' '.join(cited.quote.split()), 200)}”"


def _show_entries(args: Namespace, found: list[EntryState | Passage], if_none: str) -> None:
    lines = [line for entry in found for line in (_headline(entry), *details(entry))]
    show(args, [entry_json(entry) for entry in found], [HEADING, *lines] if lines else [if_none])


def _headline(entry: EntryState | Passage) -> str:
    data = entry_json(entry)
    mark = "" if data["status"] == Status.ACTIVE else f"{data['status'].upper()}: "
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
