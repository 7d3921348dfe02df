"""What the commands share. Each is a function of its arguments that returns the exit status, or None for 0."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from memoryapp.access.permissions import OPERATOR, open_store
from memoryapp.accounts.stores import ensure_store
from memoryapp.db.scratch_folders import clear_abandoned
from memoryapp.editing.commit import version_made
from memoryapp.models import Store
from memoryapp.models.privacy import Erasure
from reviewapp.project.arguments import DEFAULT_STORE

CONTROLS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
FEW_ENTRIES = 25  # that a recall indexes without a noticeable wait
VECTORS_WAITED_FOR = 5000  # by a command that is not `index`


def store_of(args: Namespace) -> Store:
    """The default store is always there; a mistyped name is an error."""
    store = ensure_store(args.store) if args.store == DEFAULT_STORE else open_store(OPERATOR, args.store)
    clear_abandoned()
    if store.erasures.filter(state__in=Erasure.UNFINISHED).exists():  # there may be no worker to finish it
        from memoryapp.erasure.finishing import resume

        resume(store, insist=args.command in ("status", "verify"))
    return store


def show(args: Namespace, data: object, lines: Iterable[str]) -> None:
    if args.json:
        print(json.dumps(data), flush=True)
    else:
        # Transcripts hold escape codes, which a terminal would obey.
        print(CONTROLS.sub("\ufffd", "\n".join(lines)), flush=True)


def warn(message: str) -> None:
    print(CONTROLS.sub("\ufffd", message), file=sys.stderr)


def progress(message: str) -> None:
    """A line that overwrites the last; an empty one clears it. Only for a terminal, to keep logs short."""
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
    """A command that approves many entries also indexes them, or the next recall would have to."""
    changed: dict[int, Store] = {}

    def note(store: Store, entry_ids: list[int], **_: object) -> None:
        if len(entry_ids) > FEW_ENTRIES:
            changed[store.pk] = store

    version_made.connect(note)
    try:
        yield
    finally:
        version_made.disconnect(note)
    for store in Store.objects.filter(pk__in=changed) if changed else ():
        catch_up(store, deep=False, most=VECTORS_WAITED_FOR)


def store_flag(args: Namespace) -> str:
    return "" if args.store == DEFAULT_STORE else f" --store {args.store}"
