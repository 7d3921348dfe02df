"""Deciding on changes, and what is decided without a person."""

from __future__ import annotations

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from memoryapp.core.text import count
from reviewapp.project.commands.grammar import argument, clock_time, command, flag, number
from reviewapp.project.commands.memory import details
from reviewapp.project.commands.shared import show, store_flag, store_of, warn

if TYPE_CHECKING:
    from memoryapp.core.entry_state import EntryState
    from reviewapp.models import Change
    from reviewapp.review import decisions
    from reviewapp.review.approvals import Proposal
    from reviewapp.review.retiring import Rival

MOST_QUOTES = 3
LONGEST_ANCHOR = 6  # characters; a record with no model only marks where its session begins


@command("List the pending changes.")
def changes(args: Namespace) -> None:
    from memoryapp.rows.revisions import latest, with_states
    from reviewapp.auditing.json_shapes import stamped_json
    from reviewapp.changes.operations import Op
    from reviewapp.changes.recurrence import sessions_of
    from reviewapp.review import decisions
    from reviewapp.review.describing import offers_of
    from reviewapp.review.retiring import displaced_by, rivals_for

    store = store_of(args)
    pending = decisions.pending_changes(store)
    if args.json:
        return show(args, stamped_json(store, pending), [])
    found = with_states(pending)
    sessions = sessions_of(store, found)
    offers = offers_of(store, found)
    listed = [change for change, _ in found]
    rivals, displaced = rivals_for(store, listed), displaced_by(store, listed)
    retiring = latest(store).filter(entry__in=pending.filter(op=Op.SUPERSEDE).order_by().values("target"))
    targets = dict(retiring.values_list("entry", "text"))
    lines: list[str] = []
    for change, entry in found:
        lines += _change_lines(change, entry, sessions.get(change.pk, 0), offers.get(change.pk, (False, ""))[1])
        target = targets.get(change.target_id or 0) if change.op == Op.SUPERSEDE else None
        lines += _retired_lines(args, change, target, displaced.get(change.pk, []))
        lines += _rival_lines(args, change, rivals[change.pk]) if change.pk in rivals else ()
    return show(args, None, lines or ["No change is waiting."])


@command("Approve changes, as one version.")
@argument("ids", nargs="*", type=number, metavar="ID")
@flag("--all", "every pending change that is not quarantined")
@argument("--text", help="edit the one change to this first")
@argument("--description", metavar="TEXT", help='give its new page this line in the index; "" for none')
@flag("--retire", "also retire the entry that the one change may replace")
@flag("--keep-both", "keep what the one change would retire, or has displaced")
def approve(args: Namespace) -> int:
    from reviewapp.models import Change
    from reviewapp.repository.projection import project
    from reviewapp.review import decisions
    from reviewapp.review.approvals import Keep

    if args.all == bool(args.ids):
        args.usage_error("name the changes' ids, or give --all")
    is_edit = args.text is not None or args.description is not None
    if is_edit and len(args.ids) != 1:
        args.usage_error(f"--{'description' if args.text is None else 'text'} needs exactly one id")
    if args.retire and args.keep_both:
        args.usage_error("give --retire or --keep-both, not both")
    keep = Keep.NEW if args.retire else Keep.BOTH if args.keep_both else None
    if keep and len(args.ids) != 1:
        args.usage_error(f"--{'retire' if args.retire else 'keep-both'} needs exactly one id")
    store, edits = store_of(args), {"text": args.text, "description": args.description}
    if args.all:
        decision = decisions.approve_all(store, actor=args.operator)
    elif keep:
        decision = decisions.resolve(store, args.ids[0], keep, actor=args.operator, **edits)
    else:
        decision = decisions.approve(store, args.ids, actor=args.operator, **edits)
    project(store)
    data = {"version": decision.version, "approved": decision.decided, "skipped": list(decision.skipped)}
    data |= {"retired": decision.retired} if args.retire else {}
    show(args, data, _told(decision, "Approved", _at(decision.version)))
    choice_was_lost = (is_edit and not decision.decided) or bool(keep and decision.skipped)
    return _report_skipped(args, decision, Change.State.APPROVED) or int(choice_was_lost)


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
    data |= {"returned": decision.returned} if decision.returned else {}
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
    return int(args.id not in decision.decided and not store.changes.filter(pk=args.id, kept=args.keep).exists())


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
    return [" ".join([f"{done} {count(len(decision.decided), 'change')}.", *more, decision.side_effects]).strip()]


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
    from reviewapp.changes.operations import Op
    from reviewapp.changes.overruling import told
    from reviewapp.changes.recurrence import in_words

    often = f", {words}" if (words := in_words(change.kind, sessions)) else ""
    risk = f"  [{change.risk}] {change.risk_reason}" if change.risk_reason else ""
    yield f"{change.pk:>5}  {change.op} {change.kind} on {change.page}{often}{risk}"
    yield f"       {change.text}"
    if description:
        yield f"       page “{change.page_name}”: {description}"
    yield from (f"       {told(*note)}" for note in change.overruled)
    quoted = tuple(cited for cited in proposed.evidence if change.op != Op.RECORD or len(cited.quote) > LONGEST_ANCHOR)
    yield from details(replace(proposed, evidence=quoted[-MOST_QUOTES:]), quotes=True)
    if (more := len(quoted) - MOST_QUOTES) > 0:
        yield f"       and {count(more, 'more quote')}, which --json lists"


def _retired_lines(args: Namespace, change: Change, target: str | None, displaced: list[Proposal]) -> Iterator[str]:
    from reviewapp.changes.operations import Op, Risk

    if target is not None:
        yield f"       retires entry {change.target_id}: {target}"
    for other, entry in displaced:
        mark = ", quarantined" if other.risk == Risk.QUARANTINED else ""
        yield f"       displaces change {other.pk} ({entry.observed_at:%Y-%m-%d}{mark}): {entry.text}"
        yield from (f"  {line}" for line in details(entry))
    if displaced or target is not None:
        how = f"resolve {change.pk} --keep apart" if change.op == Op.CONFLICT else f"approve {change.pk} --keep-both"
        yield f"       to retire nothing: dreamdesk {how}{store_flag(args)}"


def _rival_lines(args: Namespace, change: Change, rival: Rival) -> Iterator[str]:
    entry = rival.entry
    name = f"change {rival.change.pk}" if rival.change else f"entry {entry.id}"
    verb = "may be replaced by" if rival.is_later else "may replace"
    yield f"       {verb} {name} ({entry.observed_at:%Y-%m-%d}): {entry.text}"
    if not rival.obstacle:
        yield f"       approving keeps both; to retire that: dreamdesk approve {change.pk} --retire{store_flag(args)}"
    elif not rival.is_later:
        yield f"       approving keeps both; to retire that, approve {name} first"
