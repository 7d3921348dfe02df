"""Versions, and going back to one."""

from __future__ import annotations

from argparse import Namespace
from difflib import unified_diff
from typing import TYPE_CHECKING

from reviewapp.project.commands.grammar import argument, command, flag, number, one_of
from reviewapp.project.commands.shared import show, store_of, warn

if TYPE_CHECKING:
    from memoryapp.editing.rollback_plan import Plan
    from memoryapp.models import Store, Version


@command("List the versions that can be restored, newest first.")
def versions(args: Namespace) -> None:
    from memoryapp.entries.version_window import restorable, what_made

    store = store_of(args)
    found = list(restorable(store))
    data = [
        {"version": version.number, "at": version.at.isoformat(), "actor": version.actor, "cause": version.cause}
        for version in found
    ]
    lines = [
        f"{v.number:>5}  {v.at.astimezone(store.tzinfo):%Y-%m-%d %H:%M}  {what_made(v)}, by {v.actor}" for v in found
    ]
    show(args, data, lines)


@command("Show how the wiki differs between two versions.")
@argument("old", type=number, metavar="VERSION")
@argument("new", type=number, nargs="?", metavar="VERSION", help="default: the current one")
def diff(args: Namespace) -> None:
    from memoryapp.editing.rollback_plan import difference
    from memoryapp.entries.version_window import find_version

    store = store_of(args)
    old, new = (find_version(store, store.version if given is None else given).number for given in (args.old, args.new))
    _show_plan(args, store, difference(store, old, new))


@command("Restore a version, as a new one.")
@argument("number", type=number, metavar="VERSION")
@flag("--dry-run", "show the diff, and change nothing")
def rollback(args: Namespace) -> None:
    from reviewapp.review import rollback as going_back

    store = store_of(args)
    if args.dry_run:
        return _show_plan(args, store, going_back.plan_rollback(store, args.number))
    return _show_version(args, *going_back.carry_out_rollback(store, args.number, actor=args.operator))


@command("Take back what one dream or one change did, as a new version.")
@one_of(argument("--dream", type=number, metavar="ID"), argument("--change", type=number, metavar="ID"), required=True)
@flag("--dry-run", "show the diff, and change nothing")
def revert(args: Namespace) -> None:
    from memoryapp.models import Version
    from reviewapp.review import rollback as going_back
    from reviewapp.review.reverting import plan_revert

    store = store_of(args)
    which = (
        (Version.Cause.REVERT_CHANGE, args.change) if args.dream is None else (Version.Cause.REVERT_DREAM, args.dream)
    )
    if args.dry_run:
        return _show_plan(args, store, plan_revert(store, going_back.changes_to_revert(store, *which)))
    return _show_version(args, *going_back.carry_out_revert(store, *which, actor=args.operator))


def _show_plan(args: Namespace, store: Store, plan: Plan) -> None:
    from memoryapp.editing.rollback_plan import edits_of

    patch = [
        line
        for path, (old, new) in edits_of(store, plan).items()
        for line in unified_diff(old.splitlines(), new.splitlines(), f"a/{path}", f"b/{path}", lineterm="")
    ]
    show(args, {"version": store.version, "diff": "\n".join(patch), **_left(plan)}, patch or ["No page differs."])


def _show_version(args: Namespace, version: Version, plan: Plan) -> None:
    from reviewapp.repository.projection import project
    from reviewapp.review import rollback as going_back

    project(version.store)
    show(args, {"version": version.number, **_left(plan)}, [going_back.outcome_of(version, plan)])


def _left(plan: Plan) -> dict[str, list[int]]:
    for entry in plan.kept_out:
        warn(f"Entry {entry} stays out: it has been forgotten or turned down since.")
    for change, why in plan.kept.items():
        warn(f"Change {change} stays as it is: {why}.")
    return {
        "kept_out": plan.kept_out,
        "skipped": list(plan.kept),
        "reverted": plan.taken_back,
        "approved": sorted(plan.reinstated),
    }
