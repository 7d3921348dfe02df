"""A store's own entries, state, schedule and members."""

from __future__ import annotations

import shlex
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from memoryapp.core.enums import Kind
from memoryapp.core.text import count
from reviewapp.project.commands.dreams import waiting_lines
from reviewapp.project.commands.grammar import argument, clock_time, command, flag, number, one_of
from reviewapp.project.commands.shared import closed_sources, closing_lines, show, store_flag, store_of, warn

if TYPE_CHECKING:
    from memoryapp.core.entry_state import EntryState
    from memoryapp.models import Store
    from memoryapp.serving.json_shapes import Json


KINDS = [kind.value for kind in Kind if kind != Kind.SESSION]


@command("Add entries in your own words, as one version.")
@argument("texts", nargs="+", metavar="TEXT", help="one for each entry")
@argument("--about", default="", metavar="PERSON")
@flag("--pin")
@argument("--kind", choices=KINDS)
@argument("--project", metavar="NAME", help="empty for all projects")
@argument("--page", metavar="NAME", help="an existing page, or the name of a new one")
def add(args: Namespace) -> None:
    from memoryapp.editing.by_hand import add_entries

    store, kind = store_of(args), Kind(args.kind or Kind.FACT)
    place = {"project": args.project or "", "page": args.page or "", "person": args.about}
    _show_changed(
        args, store, "added", add_entries(store, args.texts, actor=args.operator, kind=kind, pinned=args.pin, **place)
    )


@command("Reword an entry, or change its kind, project, page or whom it is about.")
@argument("entry", type=number, metavar="ENTRY")
@argument("--text")
@argument("--about", metavar="PERSON", help="whom it concerns, if it does not name them; empty for nobody")
@argument("--kind", choices=KINDS)
@argument("--project", metavar="NAME", help="empty for all projects")
@argument("--page", metavar="NAME", help="an existing page, or the name of a new one")
def edit(args: Namespace) -> None:
    from memoryapp.editing.by_hand import Edit, edit_entries

    wanted = Edit(args.text, args.kind and Kind(args.kind), args.project, args.page, about=args.about)
    if wanted == Edit():
        args.usage_error("give --text, --kind, --project, --page or --about")
    store = store_of(args)
    closed_before = closed_sources(store)
    edited = edit_entries(store, {args.entry: wanted}, actor=args.operator)
    _show_changed(args, store, "edited", edited, *closing_lines(args, closed_sources(store) - closed_before))


@command("Keep entries from going stale or expiring.")
@argument("entries", nargs="+", type=number, metavar="ENTRY")
@flag("--remove", "unpin them")
def pin(args: Namespace) -> None:
    from memoryapp.editing.by_hand import pin_entries

    store = store_of(args)
    changed = pin_entries(store, args.entries, actor=args.operator, pinned=not args.remove)
    _show_changed(args, store, "unpinned" if args.remove else "pinned", changed)


@command("Show the store's version, queue, repository and nights.")
def status(args: Namespace) -> None:
    from memoryapp.accounts.speakers import awaiting_links
    from memoryapp.models import Source
    from memoryapp.recall import suggestion
    from reviewapp.dreams.handoff import open_requests, waiting_stores
    from reviewapp.dreams.pauses import why_paused
    from reviewapp.repository.projection import project
    from reviewapp.review.decisions import pending_changes

    store = store_of(args)
    project(store)
    night = store.nights.order_by("pk").last()
    data = {
        "repository": str(store.repository),
        "version": store.version,
        "pending": pending_changes(store).count(),
        "unread_sources": Source.objects.unread().filter(store=store).count(),
        "waiting": open_requests(store).count(),
        "next_night_at": store.next_night_at.isoformat(),
        "last_night": night and {"at": night.at.isoformat(), "outcome": night.outcome, "problems": night.problems},
        "suggestion": suggestion(store) or None,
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
    if (last := store.dreams.order_by("pk").last()) and (pause := why_paused(last)):
        lines.append(f"The dream is paused: {pause}")
    if waiting_stores().contains(store):
        lines += waiting_lines(args, store)
    lines += [_link_hint(args, name) for name in awaiting_links(store)]
    if data["suggestion"]:
        lines.append(str(data["suggestion"]))
    show(args, data, lines)


@command("Check approved memory, decisions, roles, quotes, the audit chain and Git.")
@flag("--repair", "build the repository afresh first")
def verify(args: Namespace) -> int:
    from reviewapp.auditing.verification import NOT_REBUILT, REBUILD, check_store, repair_repository

    store = store_of(args)
    if args.repair and not repair_repository(store, actor=args.operator):
        warn(NOT_REBUILT)
    faults = check_store(store, actor=args.operator)
    lines = [fault.message for fault in faults] or ["Sealed rows, quotes, the audit chain and Git are all sound."]
    lines += dict.fromkeys(fault.step for fault in faults if fault.step not in ("", REBUILD))
    if not args.repair and any(fault.step == REBUILD for fault in faults):
        lines.append(f"`dreamdesk verify --repair{store_flag(args)}` builds the repository afresh.")
    show(args, {"findings": [vars(fault) for fault in faults]}, lines)
    return 1 if faults else 0


@command("Show or set when the store dreams.")
@argument("--at", type=clock_time, metavar="HH:MM")
@argument("--zone", metavar="NAME", help="such as Europe/Stockholm")
@argument("--minimum", type=number, metavar="TURNS", help="wait for so many, up to the third night")
def schedule(args: Namespace) -> None:
    from memoryapp.accounts.schedule import set_schedule

    store = store_of(args)
    if any(value is not None for value in (args.at, args.zone, args.minimum)):
        set_schedule(store, actor=args.operator, at=args.at, zone=args.zone, minimum_turns=args.minimum)
    lines = [
        f"{store.name} dreams at {store.dream_time:%H:%M} {store.zone} while `dreamdesk up` runs.",
        f"It waits for {count(store.minimum_turns, 'new turn')}, up to the third night.",
    ]
    show(args, _schedule_json(store), lines)


@command("Grant a role in the store, creating the user if need be, or link a member to a name.")
@argument("name", metavar="NAME")
@one_of(
    argument("--role", choices=("owner", "member", "reviewer", "auditor")),
    flag("--remove", "take the role away"),
    argument(
        "--link",
        action="extend",
        nargs="+",
        metavar="SPEAKER",
        help="a name that they speak under; its sessions and entries become theirs",
    ),
    argument("--unlink", action="extend", nargs="+", metavar="SPEAKER", help="take such a name away"),
    required=True,
)
def member(args: Namespace) -> None:
    from memoryapp.accounts.speakers import awaiting_links
    from memoryapp.accounts.stores import grant_role, remove_member
    from memoryapp.accounts.tokens import describe_revoked, revocations
    from memoryapp.models import User

    store = store_of(args)
    if args.link or args.unlink:
        _change_links(args, store)
        return
    if args.remove:
        with revocations(store) as revoked:
            remove_member(store, args.name, actor=args.operator)
        lines = [f"{args.name} no longer has a role in {store.name}.{describe_revoked(revoked)}"]
    else:
        # An owner's invitation may have made the account, so the operator is told that it is not a new one.
        known = User.objects.filter(username=args.name).first()
        with revocations(store) as revoked:
            grant_role(store, args.name, args.role, actor=args.operator)
        lines = [f"{args.name} is now {args.role} in {store.name}.{describe_revoked(revoked)}"]
        lines += [f"That account has existed since {known.date_joined:%Y-%m-%d}."] if known else []
        lines += [_link_hint(args, args.name)] if args.name in awaiting_links(store) else []
        lines.append(f"Next: dreamdesk login-link {args.name}")
    show(args, {"name": args.name, "role": args.role, "store": store.name}, lines)


@command("List the names in the store's sessions, and the member that each is linked to.")
def speakers(args: Namespace) -> None:
    from memoryapp.accounts.speakers import awaiting_links, list_speakers

    store = store_of(args)
    listed = list_speakers(store, actor=args.operator)
    lines = [f"{speaker.name}: {speaker.holdings}; linked to {speaker.member or 'nobody'}" for speaker in listed]
    lines += [_link_hint(args, name) for name in awaiting_links(store)]
    show(args, [asdict(speaker) for speaker in listed], lines or [f"No session of {store.name} names a speaker."])


@command("Print a link that signs a user in once, within 15 minutes.")
@argument("name", nargs="?", default="operator", metavar="NAME", help="default: %(default)s")
def login_link(args: Namespace) -> None:
    from django.urls import reverse

    from memoryapp.accounts.signin import issue_link
    from reviewapp.installation.address import console_address

    path = reverse("redeem-link", args=[issue_link(args.name)])
    show(args, {"path": path}, [console_address() + path])


def _change_links(args: Namespace, store: Store) -> None:
    from django.db import transaction

    from memoryapp.accounts.speakers import link_speaker, list_speakers, unlink_speaker

    change = link_speaker if args.link else unlink_speaker
    with transaction.atomic():
        lines = [change(store, args.name, name, actor=args.operator) for name in args.link or args.unlink]
    names = [speaker.name for speaker in list_speakers(store, actor=args.operator) if speaker.member == args.name]
    show(args, {"name": args.name, "speaks_as": names, "store": store.name}, lines)


def _link_hint(args: Namespace, username: str) -> str:
    name = shlex.quote(username)
    return (
        f"Sessions of a speaker named {username} are not yet that member's. If they are the same person: "
        f"dreamdesk member {name} --link {name}{store_flag(args)}"
    )


def _show_changed(args: Namespace, store: Store, done: str, entries: list[EntryState], *more: str) -> None:
    from reviewapp.repository.projection import project

    project(store)
    lines = [f"{done.capitalize()} entry {entry.id} on {entry.page}, in version {store.version}." for entry in entries]
    data = {"version": store.version, "entries": [entry.id for entry in entries]}
    show(args, data, [*lines, *more] or ["Memory says that already, so nothing changed."])


def _schedule_json(store: Store) -> Json:
    return {
        "at": f"{store.dream_time:%H:%M}",
        "zone": store.zone,
        "minimum": store.minimum_turns,
        "next_night_at": store.next_night_at.isoformat(),
    }
