"""Deciding on changes, and what is decided without a person."""

from __future__ import annotations

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from memoryapp.core.text import count
from reviewapp.project.commands.grammar import argument, clock_time, command, flag, number
from reviewapp.project.commands.memory import details
from reviewapp.project.commands.shared import show, store_of, warn

if TYPE_CHECKING:
    from memoryapp.core.entry_state import EntryState
    from reviewapp.models import Change
    from reviewapp.review import decisions

MOST_QUOTES = 3


@command("List the pending changes.")
def changes(args: Namespace) -> None:
    from memoryapp.rows.revisions import with_states
    from reviewapp.auditing.json_shapes import stamped_json
    from reviewapp.changes.recurrence import sessions_of
    from reviewapp.review import decisions
    from reviewapp.review.describing import offers_of

    store = store_of(args)
    pending = decisions.pending_changes(store)
    if args.json:
        return show(args, stamped_json(store, pending), [])
    found = with_states(pending)
    sessions = sessions_of(store, found)
    offers = offers_of(store, found)
    lines = [
        line
        for change, entry in found
        for line in _change_lines(change, entry, sessions.get(change.pk, 0), offers.get(change.pk, (False, ""))[1])
    ]
    return show(args, None, lines or ["No change is waiting."])


@command("Approve changes, as one version.")
@argument("ids", nargs="*", type=number, metavar="ID")
@flag("--all", "every pending change that is not quarantined")
@argument("--text", help="edit the one change to this first")
@argument("--description", metavar="TEXT", help='give its new page this line in the index; "" for none')
def approve(args: Namespace) -> int:
    from reviewapp.models import Change
    from reviewapp.repository.projection import project
    from reviewapp.review import decisions

    if args.all == bool(args.ids):
        args.usage_error("name the changes' ids, or give --all")
    is_edit = args.text is not None or args.description is not None
    if is_edit and len(args.ids) != 1:
        args.usage_error(f"--{'description' if args.text is None else 'text'} needs exactly one id")
    store = store_of(args)
    if args.all:
        decision = decisions.approve_all(store, actor=args.operator)
    else:
        decision = decisions.approve(store, args.ids, actor=args.operator, text=args.text, description=args.description)
    project(store)
    data = {"version": decision.version, "approved": decision.decided, "skipped": list(decision.skipped)}
    show(args, data, _told(decision, "Approved", _at(decision.version)))
    edit_was_lost = is_edit and not decision.decided
    return _report_skipped(args, decision, Change.State.APPROVED) or int(edit_was_lost)


@command("Reject changes. Their claims are not proposed again.")
@argument("ids", nargs="+", type=number, metavar="ID")
@argument("--reason", default="", metavar="TEXT")
@flag("--private", "agents should not know this at all")
def reject(args: Namespace) -> int:
    from reviewapp.models import Change
    from reviewapp.models.policy import Policy
    from reviewapp.repository.projection import project
    from reviewapp.review import decisions

    store = store_of(args)
    before = store.version
    decision = decisions.reject(store, args.ids, actor=args.operator, reason=args.reason, private=args.private)
    # What is served changes, also in the folders that follow main.
    if decision.closed or decision.version != before or Policy.of(store).withholds:
        project(store)
    data = {"rejected": decision.decided, "skipped": list(decision.skipped)}
    show(args, data, _told(decision, "Rejected"))
    return _report_skipped(args, decision, Change.State.REJECTED)


@command("Take decisions back, and return their changes to the queue.")
@argument("ids", nargs="+", type=number, metavar="ID")
def undo(args: Namespace) -> int:
    from reviewapp.models import Change
    from reviewapp.repository.projection import project
    from reviewapp.review import undoing

    store = store_of(args)
    decision = undoing.undo(store, args.ids, actor=args.operator)
    project(store)
    data = {"version": decision.version, "undone": decision.decided, "skipped": list(decision.skipped)}
    show(args, data, [f"Returned {count(len(decision.decided), 'change')} to the queue. {_at(decision.version)}"])
    return _report_skipped(args, decision, Change.State.PENDING)


@command("Decide a pending conflict.")
@argument("id", type=number, metavar="ID")
@argument(
    "--keep",
    required=True,
    choices=("new", "old", "both", "apart"),
    help="one side, both as a dispute, or both as true (apart)",
)
@argument("--text", help="edit the new side to this first")
def resolve(args: Namespace) -> int:
    from reviewapp.repository.projection import project
    from reviewapp.review import decisions
    from reviewapp.review.approvals import Keep

    if args.keep == Keep.OLD and args.text is not None:
        args.usage_error("--text edits the new side, which --keep old rejects")
    store = store_of(args)
    decision = decisions.resolve(store, args.id, args.keep, actor=args.operator, text=args.text)
    project(store)
    data = {"version": decision.version, "decided": decision.decided, "skipped": list(decision.skipped)}
    show(args, data, _told(decision, "Decided", _at(decision.version)))
    _warn_of_skipped(decision)
    return int(not store.changes.filter(pk=args.id, kept=args.keep).exists())


@command("List the disputes in memory, or settle one by keeping a side.")
@argument("entry", nargs="?", type=number, metavar="ENTRY")
@flag("--apart", "keep every side as true")
def settle(args: Namespace) -> None:
    from memoryapp.rows.revisions import states
    from memoryapp.serving.json_shapes import entry_json
    from reviewapp.repository.projection import project
    from reviewapp.review import disputes

    if args.apart and args.entry is None:
        args.usage_error("--apart needs one of the dispute's entries")
    store = store_of(args)
    if args.entry is not None:
        version = disputes.settle(store, args.entry, actor=args.operator, apart=args.apart)
        project(store)
        return show(args, {"version": version.number}, [f"Settled. {_at(version.number)}"])
    sides = {entry.id: entry for entry in states(disputes.disputed(store))}
    listed = [
        [sides[pk] for pk in ids] for ids in disputes.disputes_among((e.id, e.counterpart) for e in sides.values())
    ]
    text = "\n\n".join("\n".join(f"{side.id:>5}  {side.text}" for side in dispute) for dispute in listed)
    return show(
        args, [[entry_json(side) for side in dispute] for dispute in listed], [text or "Nothing is in dispute."]
    )


@command("Show or set what the store approves without a person.")
@argument("--approve", metavar="CLASS,…", help="the classes of low-risk changes, or none")
@argument("--withhold", action=BooleanOptionalAction, help="an entry while its replacement waits")
@argument("--old-days", type=number, metavar="DAYS", help="after which a pending change is flagged")
def policy(args: Namespace) -> None:
    from reviewapp.models.policy import Policy
    from reviewapp.repository.projection import project
    from reviewapp.review.policy import CLASSES, set_policy

    store = store_of(args)
    settings = {"classes": _listed(args.approve), "withholds": args.withhold, "old_days": args.old_days}
    is_set = any(value is not None for value in settings.values())
    found = set_policy(store, actor=args.operator, **settings) if is_set else Policy.of(store)
    if is_set:
        project(store)
    lines = [
        f"{'auto' if name in found.classes else 'manual':>6}  {name:<12} {rule.label}" for name, rule in CLASSES.items()
    ]
    lines.append(f"An entry is {'withheld' if found.withholds else 'still served'} while its replacement waits.")
    lines.append(f"A pending change is flagged as old after {count(found.old_days, 'day')}.")
    show(args, {"approve": found.classes, "withhold": found.withholds, "old_days": found.old_days}, lines)


@command("Show the morning digest, set where it goes, or send it now.")
@argument("--email", metavar="ADDRESS,…", help="the recipients, or none")
@argument("--webhook", metavar="URL", help="a Slack-compatible one, or none")
@argument("--at", type=clock_time, metavar="HH:MM")
@argument("--text", action=BooleanOptionalAction, help="include the text of the first changes")
@flag("--send", "send it now")
def digest(args: Namespace) -> int:
    from reviewapp.models.policy import Digest
    from reviewapp.monitoring.digests import request_digest, set_digest, webhook_host
    from workers.runner import run_job
    from workers.tasks.digest_mail import compose

    store = store_of(args)
    webhook = "" if args.webhook == "none" else args.webhook
    settings = {"at": args.at, "recipients": _listed(args.email), "webhook": webhook, "with_text": args.text}
    if any(value is not None for value in settings.values()):
        set_digest(store, actor=args.operator, **settings)
    errors = []
    for job in request_digest(store, actor=args.operator) if args.send else ():
        run_job(job.pk)
        job.refresh_from_db()
        errors += [job.error] if job.error else []
    found = Digest.of(store)
    letter, host = compose(store, with_text=found.with_text), found.webhook and webhook_host(found.webhook)
    places = ", ".join([*found.recipients, *([f"the webhook at {host}"] if host else [])])
    goes = f"It goes to {places}, every day at {found.at:%H:%M} {store.zone}." if places else "It goes nowhere yet."
    sent = args.send and not errors
    data = {"at": f"{found.at:%H:%M}", "email": found.recipients, "webhook_host": host, "text": found.with_text}
    data |= {"subject": letter.subject, "body": letter.body, "sent": sent, "errors": errors}
    show(args, data, [letter.subject, "", letter.body, f"Sent. {goes}" if sent else goes])
    for error in errors:
        warn(error)
    return int(bool(errors))


def _listed(words: str | None) -> list[str] | None:
    return None if words is None else [word for word in words.replace(",", " ").split() if word != "none"]


def _told(decision: decisions.Decision, done: str, *more: str) -> list[str]:
    return [" ".join([f"{done} {count(len(decision.decided), 'change')}.", *more, decision.closing_words]).strip()]


def _at(version: int) -> str:
    return f"Memory is at version {version}."


def _warn_of_skipped(decision: decisions.Decision) -> None:
    for change_id, reason in decision.skipped.items():
        warn(f"Skipped change {change_id}: {reason}.")


def _report_skipped(args: Namespace, decision: decisions.Decision, wanted: str) -> int:
    """Fails if a change that was named did not end as asked; one that already had is nothing to do."""
    from reviewapp.models import Change

    _warn_of_skipped(decision)
    return 1 if Change.objects.filter(pk__in=args.ids).exclude(state=wanted).exists() else 0


def _change_lines(change: Change, proposed: EntryState, sessions: int, description: str) -> Iterator[str]:
    from reviewapp.changes.overruling import told
    from reviewapp.changes.recurrence import in_words

    often = f", {words}" if (words := in_words(change.kind, sessions)) else ""
    risk = f"  [{change.risk}] {change.risk_reason}" if change.risk_reason else ""
    yield f"{change.pk:>5}  {change.op} {change.kind} on {change.page}{often}{risk}"
    yield f"       {change.text}"
    if description:
        yield f"       page “{change.page_name}”: {description}"
    yield from (f"       {told(*note)}" for note in change.overruled)
    yield from details(replace(proposed, evidence=proposed.evidence[-MOST_QUOTES:]), quotes=True)
    if (more := len(proposed.evidence) - MOST_QUOTES) > 0:
        yield f"       and {count(more, 'more quote')}, which --json lists"
