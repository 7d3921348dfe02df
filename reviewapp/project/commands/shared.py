"""What the commands share: finding the store, printing, and keeping the search index up to date."""

from __future__ import annotations

import json
import logging
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reviewapp.project.commands.grammar import DEFAULT_STORE

if TYPE_CHECKING:
    from memoryapp.ingest.report import Report
    from memoryapp.models import Store

CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
FEW_ENTRIES = 25  # that a recall indexes without a noticeable wait
VECTORS_WAITED_FOR = 5000  # by a command that is not `index`


def store_of(args: Namespace) -> Store:
    """Returns the store that --store names. The default one is always there; a mistyped name is an error."""
    from memoryapp.access.permissions import open_store
    from memoryapp.accounts.stores import ensure_store
    from memoryapp.db.scratch_folders import clear_abandoned
    from memoryapp.models.privacy import Erasure

    store = ensure_store(args.store) if args.store == DEFAULT_STORE else open_store(args.operator, args.store)
    clear_abandoned()
    if store.erasures.filter(state__in=Erasure.UNFINISHED).exists():  # there may be no worker to finish it
        from memoryapp.erasure.finishing import resume

        resume(store, insist=args.command in ("status", "verify"))
    return store


def store_to_search(args: Namespace) -> Store:
    """Returns the store, and warns if search works less well than it should."""
    from memoryapp import recall

    store = store_of(args)
    logging.getLogger("memoryapp.search.embeddings").setLevel(logging.ERROR)  # the notice says the same
    if notice := recall.notice():
        warn(notice)
    return store


def show(args: Namespace, data: object, lines: Iterable[str]) -> None:
    if args.json:
        print(json.dumps(data), flush=True)
    else:
        # Transcripts hold escape codes, which a terminal would obey.
        print(CONTROLS.sub("\ufffd", "\n".join(lines)), flush=True)


def warn(message: str) -> None:
    print(CONTROLS.sub("\ufffd", message), file=sys.stderr)


def warn_of_problems(report: Report) -> None:
    for start, problems in (("Skipped", report.skipped), ("dreamdesk:", report.errors)):
        for problem in problems:
            warn(f"{start} {problem.path}: {problem.message}")


def progress(message: str) -> None:
    """Prints a line over the last; an empty one clears it. Only for a terminal, to keep logs short."""
    if sys.stderr.isatty():
        print(f"\r\x1b[K{CONTROLS.sub('', message)[:78]}", end="", file=sys.stderr, flush=True)


def catch_up(store: Store, *, deep: bool = True, most: int | None = None) -> int:
    """Indexes what is new, showing how far it has come. Returns how many vectors are still to be made."""
    from memoryapp import recall

    lacking = recall.catch_up(store, deep=deep, most=most, report=lambda done, of: progress(f"Indexing {done}/{of}"))
    progress("")
    return lacking


@contextmanager
def indexing_afterwards() -> Iterator[None]:
    """Indexes the stores in which the command changed many entries, or the next recall would have to."""
    from django.utils import timezone

    from memoryapp.models import AuditEvent, Store

    last_event = AuditEvent.objects.order_by("pk").values_list("pk", flat=True).last() or 0
    started = timezone.now()  # a restore adds events too, but old ones
    yield
    versions = AuditEvent.objects.filter(pk__gt=last_event, at__gte=started, action="version.created")
    changed = {event.store_id for event in versions if len(event.details["entries"]) > FEW_ENTRIES}
    for store in Store.objects.filter(pk__in=changed):
        catch_up(store, deep=False, most=VECTORS_WAITED_FOR)


def closed_sources(store: Store) -> set[int]:
    from memoryapp.privacy.closures import closures_in_force

    return set(closures_in_force(store).values_list("source", flat=True))


def closing_lines(args: Namespace, closed: set[int]) -> list[str]:
    """Tells of the sessions that the command closed, if it closed any."""
    if not closed:
        return []
    if len(closed) == 1:
        [source] = closed
        told = f"Source {source} is now closed: agents get neither its summary nor its passages."
        return [f"{told} `dreamdesk reopen {source}{store_flag(args)}` lets it be served again."]
    told = f"{len(closed)} sources are now closed: agents get neither their summaries nor their passages."
    return [f"{told} `dreamdesk reopen{store_flag(args)}` lists them, and reopens one that you name."]


def store_flag(args: Namespace) -> str:
    return "" if args.store == DEFAULT_STORE else f" --store {args.store}"
