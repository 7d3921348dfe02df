import shlex
from argparse import Namespace
from dataclasses import asdict

from django.db import transaction
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.schedule import set_schedule
from memoryapp.accounts.signin import issue_link
from memoryapp.accounts.speakers import awaiting_links, link_speaker, list_speakers, unlink_speaker
from memoryapp.accounts.stores import grant_role, remove_member
from memoryapp.accounts.tokens import describe_revoked, revocations
from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind
from memoryapp.core.text import count
from memoryapp.editing.by_hand import Edit, add_entries, edit_entries, pin_entries
from memoryapp.models import Source, Store, User
from memoryapp.serving.json_shapes import Json
from reviewapp.auditing.verification import NOT_REBUILT, check_store, repair_repository
from reviewapp.installation.address import console_address
from reviewapp.project.commands import show, store_flag, store_of, warn
from reviewapp.repository.projection import project
from reviewapp.review.decisions import pending_changes


def add(args: Namespace) -> None:
    store, kind = store_of(args), Kind(args.kind or Kind.FACT)
    place = {"project": args.project or "", "page": args.page or "", "person": args.about}
    _show_changed(
        args, store, "added", add_entries(store, args.texts, actor=OPERATOR, kind=kind, pinned=args.pin, **place)
    )


def edit(args: Namespace) -> None:
    wanted = Edit(args.text, args.kind and Kind(args.kind), args.project, args.page, about=args.about)
    if wanted == Edit():
        args.usage_error("give --text, --kind, --project, --page or --about")
    store = store_of(args)
    _show_changed(args, store, "edited", edit_entries(store, {args.entry: wanted}, actor=OPERATOR))


def pin(args: Namespace) -> None:
    store = store_of(args)
    changed = pin_entries(store, args.entries, actor=OPERATOR, pinned=not args.remove)
    _show_changed(args, store, "unpinned" if args.remove else "pinned", changed)


def status(args: Namespace) -> None:
    store = store_of(args)
    project(store)
    night = store.nights.order_by("pk").last()
    data = {
        "repository": str(store.repository),
        "version": store.version,
        "pending": pending_changes(store).count(),
        "unread_sources": Source.objects.unread().filter(store=store).count(),
        "next_night_at": store.next_night_at.isoformat(),
        "last_night": night and {"at": night.at.isoformat(), "outcome": night.outcome, "problems": night.problems},
    }
    lines = [
        f"Store       {store.name}, version {store.version}",
        f"Pending     {data['pending']}",
        f"Unread      {data['unread_sources']}",
        f"Repository  {store.repository}",
        f"Next night  {store.next_night_at.astimezone(store.tzinfo):%Y-%m-%d %H:%M} {store.zone}",
    ]
    if night:
        lines.append(f"Last night  {night.at.astimezone(store.tzinfo):%Y-%m-%d %H:%M}, {night.outcome}")
        lines += [f"            {problem['path']} {problem['message']}" for problem in night.problems]
    lines += [_link_hint(args, name) for name in awaiting_links(store)]
    show(args, data, lines)


def verify(args: Namespace) -> int:
    store = store_of(args)
    if args.repair and not repair_repository(store, actor=OPERATOR):
        warn(NOT_REBUILT)
    faults = check_store(store, actor=OPERATOR)
    lines = [fault.message for fault in faults] or ["Sealed rows, quotes, the audit chain and Git are all sound."]
    if not args.repair and any(fault.check == "git" for fault in faults):
        lines.append(f"`dreamdesk verify --repair{store_flag(args)}` builds the repository afresh.")
    show(args, {"findings": [vars(fault) for fault in faults]}, lines)
    return 1 if faults else 0


def schedule(args: Namespace) -> None:
    store = store_of(args)
    if any(value is not None for value in (args.at, args.zone, args.minimum)):
        set_schedule(store, actor=OPERATOR, at=args.at, zone=args.zone, minimum_turns=args.minimum)
    lines = [
        f"{store.name} dreams at {store.dream_time:%H:%M} {store.zone} while `dreamdesk up` runs.",
        f"It waits for {count(store.minimum_turns, 'new turn')}, up to the third night.",
    ]
    show(args, _schedule_json(store), lines)


def member(args: Namespace) -> None:
    store = store_of(args)
    if args.link or args.unlink:
        _change_links(args, store)
        return
    if args.remove:
        with revocations(store) as revoked:
            remove_member(store, args.name, actor=OPERATOR)
        lines = [f"{args.name} no longer has a role in {store.name}.{describe_revoked(revoked)}"]
    else:
        # An owner's invitation may have made the account, so the operator is told that it is not a new one.
        known = User.objects.filter(username=args.name).first()
        with revocations(store) as revoked:
            grant_role(store, args.name, args.role, actor=OPERATOR)
        lines = [f"{args.name} is now {args.role} in {store.name}.{describe_revoked(revoked)}"]
        lines += [f"That account has existed since {known.date_joined:%Y-%m-%d}."] if known else []
        lines += [_link_hint(args, args.name)] if args.name in awaiting_links(store) else []
        lines.append(f"Next: dreamdesk login-link {args.name}")
    show(args, {"name": args.name, "role": args.role, "store": store.name}, lines)


def speakers(args: Namespace) -> None:
    store = store_of(args)
    listed = list_speakers(store, actor=OPERATOR)
    lines = [f"{speaker.name}: {speaker.holdings}; linked to {speaker.member or 'nobody'}" for speaker in listed]
    lines += [_link_hint(args, name) for name in awaiting_links(store)]
    show(args, [asdict(speaker) for speaker in listed], lines or [f"No session of {store.name} names a speaker."])


def login_link(args: Namespace) -> None:
    path = reverse("redeem-link", args=[issue_link(args.name)])
    show(args, {"path": path}, [console_address() + path])


def _change_links(args: Namespace, store: Store) -> None:
    change = link_speaker if args.link else unlink_speaker
    with transaction.atomic():
        lines = [change(store, args.name, name, actor=OPERATOR) for name in args.link or args.unlink]
    names = [speaker.name for speaker in list_speakers(store, actor=OPERATOR) if speaker.member == args.name]
    show(args, {"name": args.name, "speaks_as": names, "store": store.name}, lines)


def _link_hint(args: Namespace, username: str) -> str:
    name = shlex.quote(username)
    return (
        f"Sessions of a speaker named {username} are not yet that member's. If they are the same person: "
        f"dreamdesk member {name} --link {name}{store_flag(args)}"
    )


def _show_changed(args: Namespace, store: Store, done: str, entries: list[EntryState]) -> None:
    project(store)
    lines = [f"{done.capitalize()} entry {entry.id} on {entry.page}, in version {store.version}." for entry in entries]
    data = {"version": store.version, "entries": [entry.id for entry in entries]}
    show(args, data, lines or ["Memory says that already, so nothing changed."])


def _schedule_json(store: Store) -> Json:
    return {
        "at": f"{store.dream_time:%H:%M}",
        "zone": store.zone,
        "minimum": store.minimum_turns,
        "next_night_at": store.next_night_at.isoformat(),
    }
