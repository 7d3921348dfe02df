"""Forgetting, erasing, sharing and legal holds."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count, shorten
from reviewapp.project.commands.grammar import argument, command, flag, number, one_of
from reviewapp.project.commands.shared import closed_sources, closing_lines, show, store_flag, store_of, warn

if TYPE_CHECKING:
    from memoryapp.erasure import requests
    from memoryapp.erasure.previews import Offer, Preview
    from memoryapp.erasure.receipts import Receipt
    from memoryapp.models import Hold, Store

MOST_LISTED = 20
_asks_first = one_of(flag("--yes", "do not ask first"), flag("--preview", "show what would go, and change nothing"))


@command("Take entries out of memory now. They can be restored for 30 days, and are then erased.")
@argument("entries", type=number, nargs="+", metavar="ENTRY")
def forget(args: Namespace) -> None:
    from memoryapp.erasure import forget as forgetting
    from reviewapp.repository.projection import project

    store = store_of(args)
    closed_before = closed_sources(store)
    version = forgetting.forget(store, args.entries, actor=args.operator)
    project(store)
    if store.hosted.exists():
        from reviewapp.agents import hosted  # loads the readers

        hosted.withdraw(store)
        for row in hosted.uncleared(store):
            warn(f"The hosted memory store {row.remote_id} still has it. {row.error}")
    restore = f"`dreamdesk forgotten --restore ENTRY{store_flag(args)}` brings one back within 30 days."
    closing = closing_lines(args, closed_sources(store) - closed_before)
    show(args, {"version": version}, [f"Forgotten, as of version {version}. {restore}", *closing])


@command("List the forgotten entries, or restore one.")
@argument("--restore", type=number, metavar="ENTRY")
def forgotten(args: Namespace) -> None:
    from memoryapp.erasure import forget as forgetting
    from memoryapp.serving.json_shapes import entry_json
    from reviewapp.repository.projection import project

    store = store_of(args)
    if args.restore is not None:
        version = forgetting.restore(store, args.restore, actor=args.operator)
        project(store)
        return show(args, {"version": version}, [f"Restored entry {args.restore}, in version {version}."])
    found = forgetting.forgotten(store, actor=args.operator)
    data = [
        {**entry_json(e.entry), "forgotten_at": e.at.isoformat(), "erased_after": e.until.isoformat()} for e in found
    ]
    lines = [f"{row.entry.id:>5}  {row.entry.text} (erased after {row.until:%Y-%m-%d})" for row in found]
    return show(args, data, lines or ["Nothing is forgotten."])


@command("Erase an entry, phrases, a source or the whole store from every copy, for good.")
@one_of(
    argument("entry", type=number, nargs="?", metavar="ENTRY"),
    argument("--text", action="append", metavar="PHRASE", help="repeat it for each name; - reads one a line"),
    argument("--source", type=number, metavar="SOURCE"),
    flag("--everything", "all that the store holds"),
    required=True,
)
@argument(
    "--whole", type=number, action="append", default=[], metavar="SOURCE", help="with --text: erase all of this source"
)
@argument(
    "--skip",
    type=number,
    action="append",
    default=[],
    metavar="SOURCE",
    help="with --text: leave this source as it is, such as a namesake's",
)
@flag("--all-stores", "with --text")
@flag("--with-names", "also its rare names, wherever they stand now")
@_asks_first
def erase(args: Namespace) -> int:
    from memoryapp.erasure import requests

    if not args.text and (args.whole or args.skip or args.all_stores):
        args.usage_error("--whole, --skip and --all-stores go with --text")
    store = store_of(args)
    if args.text:
        asked = _phrase_requests(args)
    elif args.everything:
        asked = [requests.of_store(store, actor=args.operator)]
    elif args.source is not None:
        asked = [requests.of_source(store, args.source, actor=args.operator)]
    else:
        asked = [requests.of_entries(store, [args.entry], actor=args.operator)]
    if args.with_names:
        asked = [requests.with_names(request, [name.words for name in request.names]) for request in asked]
    return _carry_out(args, asked, is_one=not args.all_stores)


@command("Make a source incognito after the fact.")
@argument("source", type=number, metavar="SOURCE")
@_asks_first
def exclude(args: Namespace) -> int:
    from memoryapp.erasure import requests

    return _carry_out(args, [requests.of_exclusion(store_of(args), args.source, actor=args.operator)])


@command("Serve sessions' summaries and passages to everyone in the store, or list those that are.")
@argument("sources", type=number, nargs="*", metavar="SOURCE")
@flag("--remove", "make them private again")
def share(args: Namespace) -> None:
    from memoryapp.erasure import requests
    from memoryapp.privacy.sharing import set_shared
    from reviewapp.repository.projection import project

    store = store_of(args)
    if args.remove and not args.sources:
        args.usage_error("name the sources to make private")
    sources = [requests.find_source(store, pk, args.operator) for pk in args.sources]
    changed = set_shared(store, sources, not args.remove, actor=args.operator)
    project(store)
    shared = store.sources.filter(sharing__isnull=False, is_incognito=False).order_by("pk")
    done = f"{'Made private' if args.remove else 'Shared'}: {count(len(changed), 'session')}."
    listed = [f"{source.pk:>5}  {shorten(source.label, 100)}" for source in shared] or ["No session is shared."]
    show(args, {"changed": changed, "shared": [source.pk for source in shared]}, [done] if sources else listed)


@command("List the sessions that are closed to agents, or let one be served again.")
@argument("source", type=number, nargs="?", metavar="SOURCE")
def reopen(args: Namespace) -> None:
    from memoryapp.erasure import requests
    from memoryapp.privacy import closures
    from reviewapp.repository.projection import project

    store = store_of(args)
    if args.source is not None:
        closures.reopen(store, requests.find_source(store, args.source, args.operator), actor=args.operator)
        project(store)
        return show(args, {"reopened": args.source}, [f"Reopened source {args.source}. Agents can search it again."])
    found = closures.closures_in_force(store).filter(source__is_incognito=False).order_by("source", "pk")
    data = [{"source": row.source_id, "cause": row.cause, "at": row.at.isoformat()} for row in found]
    lines = [f"{row.source_id:>5}  {row.at:%Y-%m-%d}  {row.get_cause_display()}" for row in found]
    return show(args, data, lines or ["No session is closed."])


@command("List the receipts of erasures, or show one.")
@argument("receipt", type=number, nargs="?", metavar="ID")
def receipts(args: Namespace) -> None:
    from memoryapp.erasure.receipts import Receipt, erasures_of, find_receipt

    store = store_of(args)
    if args.receipt is not None:
        receipt = find_receipt(store, args.receipt, actor=args.operator)
        show(args, receipt.json(), _receipt_lines(receipt))
        return _offer_remaining(args, receipt)
    found = [Receipt(erasure) for erasure in erasures_of(args.operator, store)]
    lines = [f"{r.erasure.pk:>5}  {r.erasure.requested_at:%Y-%m-%d}  {r.subject}. {r.headline}" for r in found]
    return show(args, [receipt.json() for receipt in found], lines or ["Nothing has been erased."])


@command("List what keeps rejected, forgotten and erased words out, or lift a block.")
@one_of(
    argument("--text", default="", metavar="WORDS", help="list only those that block these"),
    argument("--lift", type=number, metavar="ID"),
)
def blocks(args: Namespace) -> None:
    from memoryapp.erasure import unblock

    store = store_of(args)
    if args.lift is not None:
        lifted = unblock.lift_block(store, args.lift, actor=args.operator)
        return show(
            args, {"lifted": lifted}, [f"Lifted {count(lifted, 'block')}. Later sessions can bring those words."]
        )
    found = unblock.list_blocks(store, actor=args.operator, words=args.text)
    lines = [f"{b.id:>5}  {b.at:%Y-%m-%d}  {b.cause} ({b.origin}): {count(b.count, 'fingerprint')}" for b in found]
    data = [{**vars(block), "at": block.at.isoformat()} for block in found]
    return show(args, data, lines or ["Nothing blocks those words." if args.text else "Nothing is blocked."])


@command("List the legal holds in force, or place or release one.")
@one_of(
    flag("--place", "on the whole store, or on --source"),
    argument("--release", type=number, metavar="ID", help="shows what that erases, and asks first"),
)
@argument("--source", type=number, metavar="SOURCE")
@argument("--reason", default="", metavar="TEXT")
@_asks_first
@argument("--seen", metavar="DIGEST", help="release only if `--preview --json` would still give this")
def holds(args: Namespace) -> None:
    from memoryapp.privacy.legal_holds import holds_in_force, place_hold

    if not args.place and (args.source is not None or args.reason):
        args.usage_error("--source and --reason go with --place")
    if args.release is None and (args.yes or args.preview or args.seen is not None):
        args.usage_error("--yes, --preview and --seen go with --release")
    store = store_of(args)
    if args.place:
        hold = place_hold(store, args.source, actor=args.operator, reason=args.reason)
        return show(args, _hold_json(hold), [f"Placed hold {hold.pk} on {_held(hold)}."])
    if args.release is not None:
        return _release_hold(args, store)
    in_force = holds_in_force(store)
    lines = [f"{h.pk:>5}  {h.placed_at:%Y-%m-%d}  {_held(h)}, by {h.placed_by}  {h.reason}".rstrip() for h in in_force]
    return show(args, [_hold_json(hold) for hold in in_force], lines or ["No hold is in force."])


@command("Show or set how long transcripts are kept. Cited spans stay.")
@one_of(argument("--days", type=number, metavar="N"), flag("--forever"))
def retention(args: Namespace) -> None:
    from memoryapp.erasure.retention import set_retention

    store = store_of(args)
    if args.days is not None or args.forever:
        set_retention(store, args.days, actor=args.operator)
    days = store.transcript_days
    kept = f"for {count(days, 'day')}. Each night cuts older ones down to the cited spans" if days else "for good"
    show(args, {"transcript_days": days}, [f"Transcripts are kept {kept}."])


def _release_hold(args: Namespace, store: Store) -> None:
    from reviewapp.erasure.hold_release import preview_release, release_as_previewed

    seen = args.seen
    if args.preview or not (args.yes or seen is not None):
        foreseen = preview_release(store, args.release, actor=args.operator)
        if args.preview:
            return show(args, foreseen.json(), foreseen.lines())
        if foreseen.removes_anything:
            warn("\n".join(foreseen.lines()))
            _confirm("Release the hold?", "The hold stays in force.")
        seen = foreseen.digest
    hold, found = release_as_previewed(store, args.release, actor=args.operator, seen=seen)
    lines = [f"Released hold {hold.pk}.", *(f"Receipt {r.erasure.pk}: {r.subject}. {r.headline}" for r in found)]
    return show(args, {**_hold_json(hold), "receipts": [receipt.json() for receipt in found]}, lines)


def _phrase_requests(args: Namespace) -> list[requests.Request]:
    from memoryapp.access.permissions import stores_of
    from memoryapp.erasure import requests
    from memoryapp.models import Source

    # From standard input, the words stay out of the shell's history and the list of processes.
    phrases = [line.strip() for line in sys.stdin if line.strip()] if args.text == ["-"] else args.text
    stores = list(stores_of(args.operator)) if args.all_stores else [store_of(args)]
    homes = dict(Source.objects.filter(pk__in=[*args.whole, *args.skip], store__in=stores).values_list("pk", "store"))

    def request_of(store: Store) -> requests.Request:
        # One that is in no store is left to the first to refuse.
        whole, skip = ([pk for pk in ids if homes.get(pk, stores[0].pk) == store.pk] for ids in (args.whole, args.skip))
        return requests.of_phrases(store, phrases, actor=args.operator, whole_sources=whole, skipped_sources=skip)

    return [request_of(store) for store in stores]


def _carry_out(args: Namespace, asked: list[requests.Request], *, is_one: bool = True) -> int:
    from django.db import transaction

    from memoryapp.erasure.finishing import finish
    from memoryapp.erasure.previews import accept_as_seen, preview
    from memoryapp.erasure.receipts import find_receipt

    stamps = [""] * len(asked)
    if not args.yes:
        previews = [preview(request) for request in asked]
        lines = [line for seen in previews for line in _preview_lines(seen)]
        if args.preview:
            show(args, previews[0].json() if is_one else [seen.json() for seen in previews], lines)
            return 0
        warn("\n".join(lines))
        _confirm()
        stamps = [seen.stamp for seen in previews]
    with transaction.atomic():
        erasures = [accept_as_seen(request, stamp) for request, stamp in zip(asked, stamps, strict=True)]
    for request in asked:
        finish(request.store)
    done = [find_receipt(erasure.store, erasure.pk, actor=args.operator) for erasure in erasures]
    outcomes = {receipt.outcome for receipt in done} - {"nothing_matched"}
    data = done[0].json() if is_one else {"verified": outcomes == {"verified"}, "receipts": [r.json() for r in done]}
    show(args, data, (line for receipt in done for line in _receipt_lines(receipt)))
    for receipt in done:
        _offer_remaining(args, receipt)
    return int(any(receipt.has_failed for receipt in done))


def _confirm(question: str = "Erase?", otherwise: str = "Nothing was erased.") -> None:
    print(f"This cannot be undone. {question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = ""
    with suppress(OSError):
        answer = sys.stdin.readline()
    if answer.strip().lower() not in ("y", "yes"):
        warn("")
        raise DreamdeskError(f"{otherwise} Answer yes, or add --yes.")


def _preview_lines(seen: Preview) -> Iterator[str]:
    yield f"In {seen.request.store.name}{', nothing matches.' if seen.is_empty else ':'}"
    entries = [f"entry {entry.id} goes: {shorten(entry.text, 100)}" for entry in seen.entries]
    sources = [
        f"source {m.source.pk} ({shorten(m.source.label, 60)}) "
        + ("goes whole" if m.is_whole else f"is masked in {count(m.turns, 'turn') if m.turns else 'its details'}")
        for m in seen.sources
    ]
    for listed in (entries, sources):
        yield from (f"  {line}" for line in listed[:MOST_LISTED])
        yield from [f"  and {len(listed) - MOST_LISTED} more"] * (len(listed) > MOST_LISTED)
    numbers = {"Entries that stay, with less evidence": seen.weakened, "Pending changes that go": seen.proposals}
    yield from (f"  {label}: {number}" for label, number in numbers.items() if number)
    yield from [f"  The words stand in: {_counts(seen.places)}"] * bool(seen.places)
    if seen.offers:
        yield (
            "  These rare names go too:"
            if seen.request.taken_names
            else "  These rare names stay, unless you add --with-names:"
        )
        yield from (f"    {_offer_line(offer)}" for offer in seen.offers)
    yield from ["  A legal hold covers some of this. That part is hidden now, and erased on release."] * seen.is_held


def _offer_remaining(args: Namespace, receipt: Receipt) -> None:
    """Lists the rare names that remain, on standard error, since a receipt holds none of the words."""
    from memoryapp.erasure.previews import remaining_offers

    erasure = receipt.erasure
    if lines := [f"  {_offer_line(offer)}" for offer in remaining_offers(erasure, args.operator)]:
        remedy = "`dreamdesk erase --text NAME` takes a name, and `dreamdesk exclude SOURCE` a whole session."
        warn("\n".join([f"Rare names still stand in {erasure.store.name}:", *lines, remedy]))


def _offer_line(offer: Offer) -> str:
    places = [
        f"source {source.pk} " + (f"turn{'s' * (len(turns) > 1)} {_listed(turns)}" if turns else "(its title)")
        for source, turns in offer.places
    ]
    places += [f"entry {pk}" for pk in sorted(offer.entries)]
    return f"{offer.words}: {_listed(places, '; ')}"


def _listed(items: Sequence[object], between: str = ", ") -> str:
    more = f" and {len(items) - MOST_LISTED} more" * (len(items) > MOST_LISTED)
    return between.join(map(str, items[:MOST_LISTED])) + more


def _receipt_lines(receipt: Receipt) -> Iterator[str]:
    erasure = receipt.erasure
    yield f"Receipt {erasure.pk}: {receipt.subject} in {erasure.store.name}, asked for by {receipt.requested_by}."
    yield receipt.headline
    parts = {
        "Removed": _counts(erasure.removed),
        "Still found": _counts(erasure.remaining),
        "Problems": " ".join(erasure.problems),
        "Searched": ", ".join(erasure.searched),
    }
    yield from (f"{label}: {text}" for label, text in parts.items() if text)
    yield from receipt.notes
    yield "Beyond reach:"
    yield from (f"  - {place}" for place in receipt.beyond_reach)


def _counts(by_place: dict[str, int]) -> str:
    return ", ".join(f"{place} ({number})" for place, number in by_place.items())


def _held(hold: Hold) -> str:
    return f"source {hold.source_id}" if hold.source_id else "the whole store"


def _hold_json(hold: Hold) -> dict[str, object]:
    times = {"placed_at": hold.placed_at.isoformat(), "released_at": hold.released_at and hold.released_at.isoformat()}
    return {"id": hold.pk, "source": hold.source_id, "reason": hold.reason, "placed_by": hold.placed_by, **times}
