"""Being a dream's model: reading its requests, and answering them."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from reviewapp.project.commands.dreams import report, warn_of_faults
from reviewapp.project.commands.grammar import argument, command, flag, number, one_of
from reviewapp.project.commands.shared import show, store_flag, store_of, warn

if TYPE_CHECKING:
    from memoryapp.models import Store
    from reviewapp.models import Dream
    from reviewapp.models.handoff import HandoffRequest

PART_BYTES = 24_000  # Claude Code cuts a command's output at 30,000 characters
LONGEST_REPLY = 2_000_000  # bytes; many times what a model writes at once


@command("Show the requests that a dream waits for, with the provider handoff.")
@argument("ids", nargs="*", metavar="ID", help="only these")
@one_of(
    flag("--list", "only their ids and sizes"),
    argument("--part", type=number, metavar="N", help="one part of one request, short enough for an agent's tool"),
)
def prompts(args: Namespace) -> None:
    from reviewapp.dreams.handoff import list_requests, read_requests

    if args.part is not None and (len(args.ids) != 1 or args.json):
        args.usage_error("--part takes one ID, and no --json")
    store = store_of(args)
    _carry_on(store)
    found = (list_requests if args.list else read_requests)(store, args.ids, actor=args.operator)
    if not found:
        show(args, [], ["No request waits. With model_provider set to handoff, `dreamdesk dream` makes them."])
        return
    marker = _mark_session()
    if args.list:
        rows = [_summary(request) for request in found]
        show(args, [row | {"marker": marker} for row in rows], [marker, *_listing(args, rows)])
    elif args.part is not None:
        show(args, None, [marker, *_part(args, found[0])])
    else:
        data = [_as_json(request, marker) for request in found]
        show(args, data, (f"{marker}\n{_as_text(request)}\n\n{_how_to_answer(args, request)}\n" for request in found))


@command("Take the reply to a request from standard input, and carry the dream on.")
@argument("id", metavar="ID")
def answer(args: Namespace) -> int:
    from reviewapp.dreams.handoff import hand_in, require_taken

    store = store_of(args)
    reply = _read_reply()
    marker = _mark_session()
    _carry_on(store)
    handed_in = hand_in(store, args.id, reply, actor=args.operator)
    dream, result, lines = _outcome(args, store)
    has_faults = result["state"] != "waiting" and warn_of_faults(dream)
    require_taken(handed_in)
    show(args, result | {"marker": marker}, [f"The reply to {args.id} was taken.", *lines])
    return int(has_faults)


def _outcome(args: Namespace, store: Store) -> tuple[Dream, dict[str, Any], list[str]]:
    """Carries the dream on until it is seen to wait or to have ended, since another's reply can wake it again."""
    from django.db import transaction

    from memoryapp.db.jobs import lock_store
    from reviewapp.auditing.json_shapes import dream_json

    while True:
        carried = _carry_on(store)
        with transaction.atomic():
            lock_store(store)
            dream = store.dreams.get(pk=carried.pk) if carried else store.dreams.latest("pk")
            result = dream_json(dream)
            if not carried or result["state"] != "running":
                return dream, result, list(report(args, dream))


def _carry_on(store: Store) -> Dream | None:
    """Runs the store's dream, if it hands off, until it ends or all its jobs wait for answers."""
    from reviewapp.dreams.handoff import renew_requests
    from reviewapp.models import Dream
    from reviewapp.repository.projection import project
    from reviewapp.spending.providers import HANDOFF
    from workers.runner import finish_dream

    dream = store.dreams.filter(state=Dream.State.RUNNING, analyzer=HANDOFF).first()
    if dream:
        renew_requests(store)
        finish_dream(dream)
        project(store)
    return dream


def _mark_session() -> str:
    """Prints the marker on standard error, which no pipe filters, and returns it for standard output too."""
    from memoryapp.ingest.handoff_marker import own_marker

    warn(f"{own_marker()} A session that shows this line is kept out of memory.")
    return own_marker()


def _read_reply() -> str:
    if sys.stdin.isatty():
        warn("Paste the reply, and end it with Ctrl-D.")
    raw = sys.stdin.buffer.read(LONGEST_REPLY + 1)
    if len(raw) > LONGEST_REPLY:
        raise DreamdeskError(f"The reply is over {LONGEST_REPLY:,} bytes, so it was not used. Give only the reply.")
    try:
        reply = raw.decode(json.detect_encoding(raw))
    except UnicodeError:
        raise DreamdeskError("The reply is not in UTF-8, so it was not used. Save it as that.") from None
    if not reply.strip() or "\0" in reply:
        raise DreamdeskError("Standard input holds no reply. Give it there, as in `dreamdesk answer ID < reply.json`.")
    return reply


def _as_json(request: HandoffRequest, marker: str) -> dict[str, object]:
    return {
        "marker": marker,
        "id": request.name,
        "step": request.step,
        "instructions": request.instructions,
        "input": request.input,
        "schema": json.loads(request.schema),
    }


def _as_text(request: HandoffRequest) -> str:
    sections = {"instructions": request.instructions, "reply's schema": request.schema, "input": request.input}
    # The id is a keyed hash of the input, so nothing in the input can pass for one of these lines.
    lines = [f"===== {request.name}: the {name} =====\n{text}" for name, text in sections.items()]
    return "\n\n".join([*lines, f"===== {request.name}: the end ====="])


def _how_to_answer(args: Namespace, request: HandoffRequest) -> str:
    return f"Next: dreamdesk answer {request.name}{store_flag(args)}, with one JSON object on standard input."


def _summary(request: HandoffRequest) -> dict[str, object]:
    text = _as_text(request)
    return {"id": request.name, "step": request.step, "characters": len(text), "parts": len(_parts(text))}


def _listing(args: Namespace, rows: list[dict[str, object]]) -> Iterator[str]:
    yield f"{'ID':<12}{'Step':<10}{'Characters':>10}{'Parts':>7}"
    yield from ("{id:<12}{step:<10}{characters:>10,}{parts:>7}".format(**row) for row in rows)
    yield f"Next: dreamdesk prompts ID{store_flag(args)}, whole or with --part N."


def _part(args: Namespace, request: HandoffRequest) -> Iterator[str]:
    parts = _parts(_as_text(request))
    if not 1 <= args.part <= len(parts):
        raise DreamdeskError(f"Request {request.name} has {count(len(parts), 'part')}, numbered from 1.")
    yield f"===== {request.name}: part {args.part} of {len(parts)} ====="
    yield parts[args.part - 1]
    if args.part < len(parts):
        yield f"===== {request.name}: it goes on with --part {args.part + 1} ====="
    else:
        yield _how_to_answer(args, request)


def _parts(text: str) -> list[str]:
    """Cuts a text into parts of at most `PART_BYTES`, at the end of a line where one is near."""
    parts, start = [], 0
    while start < len(text):
        part = text[start : start + PART_BYTES].encode()[:PART_BYTES].decode(errors="ignore")
        if start + len(part) < len(text):
            part = part[: part.rfind("\n", len(part) // 2) + 1] or part
        parts.append(part)
        start += len(part)
    return parts
