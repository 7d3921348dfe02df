"""The audit log and evidence packs."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from memoryapp.core.errors import DreamdeskError, NotFound
from reviewapp.project.commands.grammar import argument, command, day, flag, number, one_of
from reviewapp.project.commands.shared import show, store_of


@command("Print the audit log, or its chain head, or check a head that you kept.")
@one_of(
    flag("--csv", "print CSV"),
    flag("--head", "print the chain head, to keep elsewhere"),
    argument("--check", metavar="HEAD", help="exit 1 unless the log is whole and leads to this head"),
)
@argument("--action", default="", help="such as change.approved, or change for all of those")
@argument("--actor", default="", metavar="NAME")
@argument("--entry", type=number, metavar="ID")
@argument("--source", type=number, metavar="ID")
@argument("--token", type=number, metavar="ID")
@argument("--since", type=day, metavar="DATE")
@argument("--until", type=day, metavar="DATE")
def audit(args: Namespace) -> int:
    from memoryapp.access.audit_chain import SEALS, chain_head, head_faults
    from memoryapp.access.audit_queries import Filter, events_json, export_log, find_events

    store, faults = store_of(args), []
    wanted = Filter(**{field.name: getattr(args, field.name) for field in fields(Filter)})
    if args.head:
        head = chain_head(store)
        show(args, {"head": head}, [head])
    elif args.check is not None:
        faults = head_faults(store, args.check)
        show(args, {"findings": faults}, faults or ["The log is whole, and leads to that head."])
    elif args.json or args.csv:
        print(export_log(store, wanted, "json" if args.json else "csv", actor=args.operator).rstrip())
    else:
        lines = [
            f"{event['number']:>6}  {event['at'][:19]}Z  {event['action']:<20}  {event['actor']:<12}  "
            + " ".join(
                f"{name}={value}" for name, value in event["details"].items() if value is not None and name != SEALS
            )
            for event in events_json(find_events(store, wanted))
        ]
        show(args, None, lines or ["No event matches."])
    return 1 if faults else 0


@command("Write a zip of the evidence for an entry or a period, a transcript, or a member's data.")
@argument("file", type=Path, metavar="FILE")
@one_of(
    argument("--entry", type=number, metavar="ID"),
    argument("--source", type=number, metavar="ID", help="its transcript"),
    argument("--member", metavar="NAME"),
)
@argument("--since", type=day, metavar="DATE")
@argument("--until", type=day, metavar="DATE")
def pack(args: Namespace) -> None:
    from django.utils import timezone

    from reviewapp.auditing import packs

    store = store_of(args)
    if (args.since or args.until) and (args.entry is not None or args.source is not None or args.member):
        args.usage_error("give a period, an entry, a source or a member, and only one of them")
    if args.file.exists():
        raise DreamdeskError(f"{args.file} exists. Name a new file.")
    if args.entry is not None:
        content = packs.entry_pack(store, args.entry, actor=args.operator)
    elif args.source is not None:
        content = packs.source_pack(store, args.source, actor=args.operator)
    elif args.member:
        membership = store.memberships.filter(user__username=args.member).first()
        if membership is None:
            raise NotFound(f"{args.member!r} has no role in {store.name}.")
        content = packs.personal_pack(store, actor=args.operator, person=membership.user)
    else:
        since, until = (timezone.localdate(moment, store.tzinfo) for moment in (store.created_at, timezone.now()))
        content = packs.period_pack(store, args.since or since, args.until or until, actor=args.operator)
    args.file.write_bytes(content)
    show(args, {"path": str(args.file)}, [f"Wrote {args.file}. An erasure does not reach it."])
