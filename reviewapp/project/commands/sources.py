"""Handing sessions in, and keeping some out."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from memoryapp.core.text import count, shorten
from reviewapp.project.commands.grammar import argument, command, day, flag, number, one_of
from reviewapp.project.commands.shared import progress, show, store_flag, store_of, warn_of_problems

if TYPE_CHECKING:
    from memoryapp.ingest.filters import Survey
    from memoryapp.ingest.report import Report
    from memoryapp.models import Source


@command("Hand in transcripts and notes: files, folders and zip exports.")
@argument("paths", nargs="+", type=Path, metavar="PATH")
@flag("--incognito", "keep out for good what is new in these")
@argument("--project", default="", metavar="NAME", help="the project, instead of the one found")
@flag("--dry-run", "show projects, dates and cost, and store nothing")
@argument("--only", action="append", default=[], metavar="PROJECT", help="hand in only this project; can be repeated")
@argument("--skip", action="append", default=[], metavar="PROJECT", help="leave this project out; can be repeated")
@argument("--since", type=day, default=date.min, metavar="DATE", help="leave out what began earlier")
@argument("--until", type=day, default=date.max, metavar="DATE", help="leave out what began later")
def ingest(args: Namespace) -> int:
    from django.conf import settings

    from memoryapp.accounts.stores import ensure_store
    from memoryapp.erasure.finishing import finish
    from memoryapp.ingest.files import Ingestion
    from memoryapp.ingest.filters import Selection, Survey
    from memoryapp.ingest.json_shapes import report_json
    from memoryapp.models import Store
    from reviewapp.repository.projection import project

    if args.dry_run:  # it does not even create the store
        store = Store.objects.filter(name=args.store).first() or Store(pk=0, zone=settings.CONFIG.zone)
    else:
        store = ensure_store(args.store)
    ingestion = Ingestion(
        store,
        args.operator,
        args.incognito,
        args.project,
        on_file=lambda name: progress(f"Reading {name}"),
        selection=Selection(args.only, args.skip, args.since, args.until),
        survey=Survey() if args.dry_run else None,
    )
    ingestion.add_all(args.paths)
    progress("")
    report = ingestion.report
    warn_of_problems(report)
    if ingestion.survey:
        _show_survey(args, ingestion.survey, report)
        return 1 if report.errors else 0

    finish(store)  # a stored session may have turned incognito
    project(store)
    results = report.sources.values()
    states = Counter(result.state for result in results)
    lines = [_line(result.source, result.state) for result in results if result.state != "unchanged"]
    tally = [f"{number} {state}" for state, number in states.items()]
    lines.append(count(len(results), "source") + (f": {', '.join(tally)}." if tally else "."))
    if unknown := sum(sum(result.source.skipped_records.values()) for result in results):
        lines.append(f"Skipped {count(unknown, 'record')} of unknown types.")
    if report.left_out:
        lines.append(f"Left out {count(len(report.left_out), 'source')}, which can be handed in later.")
    lines += report.notices()
    if report.errors:
        lines.append(f"{count(len({problem.path for problem in report.errors}), 'file')} could not be read.")
    if states["new"] or states["grown"]:
        lines.append(f"Next: dreamdesk dream{store_flag(args)}")
    show(args, report_json(report), lines)
    return 1 if report.errors else 0


@command("List the sources.")
def sources(args: Namespace) -> None:
    from memoryapp.access.permissions import sources_of
    from memoryapp.serving.json_shapes import source_json

    found = sources_of(args.operator, store_of(args)).order_by("pk")
    lines = [_line(source, source.state) for source in found] or ["No sources yet. `dreamdesk ingest PATH` adds some."]
    show(args, [source_json(source) for source in found], lines)


@command("Set which sessions a store keeps out by itself; with no option, list that.")
@one_of(
    argument("--path", metavar="PATTERN", help="keep out those that ran, or lie, in such a folder"),
    argument("--project", metavar="PATTERN", help="keep out those of such a project"),
    argument("--remove", type=number, metavar="RULE", help="remove a rule"),
    flag("--pause", "keep out all, until --resume"),
    flag("--resume", "end the pause"),
)
def incognito(args: Namespace) -> None:
    from memoryapp.ingest.incognito_rules import add_rule, remove_rule, set_paused, stored_matches

    store = store_of(args)
    for kind, pattern in (("path", args.path), ("project", args.project)):
        if pattern is not None:
            add_rule(store, kind, pattern, actor=args.operator)
    if args.remove is not None:
        remove_rule(store, args.remove, actor=args.operator)
    if args.pause or args.resume:
        set_paused(store, args.pause, actor=args.operator)
    rules = list(store.incognito_rules.order_by("pk").values("id", "kind", "pattern"))
    matches = [source.pk for source in stored_matches(store)]
    lines = ["Learning is paused: whatever is new in a session is incognito." if store.is_paused else "Learning is on."]
    lines += [f"{rule['id']:>5}  {rule['kind']:<8} {rule['pattern']}" for rule in rules]
    if matches:
        lines.append(f"Stored earlier, and kept until you `dreamdesk exclude` them: {' '.join(map(str, matches))}")
    show(args, {"paused": store.is_paused, "rules": rules, "stored_matches": matches}, lines)


@command("Read a folder before each night's dream; without one, list them.")
@argument("folder", nargs="?", type=Path, metavar="FOLDER")
@argument("--project", default="", metavar="NAME", help="the project, instead of the one found")
@flag("--remove", "stop watching it")
def watch(args: Namespace) -> None:
    from memoryapp.accounts.stores import ensure_store
    from memoryapp.ingest import watched_folders
    from reviewapp.repository.projection import project

    if args.remove and not args.folder:
        args.usage_error("--remove needs the folder")
    store = ensure_store(args.store) if args.folder and not args.remove else store_of(args)
    if args.remove:
        watched_folders.unwatch(store, args.folder, actor=args.operator)
    elif args.folder:
        watched_folders.watch(store, args.folder, actor=args.operator, project=args.project)
    project(store)
    folders = store.watched_folders.order_by("path")
    lines = [
        f"Watching {folder.path}" + (f" as project {folder.project}" if folder.project else "") for folder in folders
    ]
    data = [{"path": folder.path, "project": folder.project or None} for folder in folders]
    show(args, data, lines or ["No folder is watched."])


def _show_survey(args: Namespace, survey: Survey, report: Report) -> None:
    from memoryapp.ingest.filters import NO_PROJECT
    from memoryapp.ingest.json_shapes import report_json
    from reviewapp.spending.estimates import estimate

    rows = [
        {
            "project": name or None,
            "sources": len(tally.sessions),
            "turns": tally.turns,
            "characters": tally.characters,
            "first": tally.first.isoformat(),
            "last": tally.last.isoformat(),
            "cost_usd": float(estimate(tally.characters, len(tally.sessions)).cost_usd),
        }
        for name, tally in sorted(survey.projects.items(), key=lambda item: (-len(item[1].sessions), item[0]))
    ]
    tallies = survey.projects.values()
    total = estimate(sum(tally.characters for tally in tallies), sum(len(tally.sessions) for tally in tallies))
    passed = {"unchanged": survey.unchanged, "incognito": survey.incognito, "left_out": report.left_out}
    counts = {name: len(sessions) for name, sessions in passed.items()}
    width = max(map(len, ["Project", *survey.projects]))
    lines = [f"{'Project':<{width}}  Sources    Turns  {'From':<10}  {'To':<10}   Dollars"] if rows else []
    lines += [
        f"{row['project'] or NO_PROJECT:<{width}}  {row['sources']:>7}  {row['turns']:>7}  "
        f"{row['first']}  {row['last']}  {row['cost_usd']:>8.2f}"
        for row in rows
    ]
    others = "".join(f", {number} {name.replace('_', ' ')}" for name, number in counts.items() if number)
    lines += [f"{count(total.sources, 'source')} to dream over{others}. {total}"]
    if erased := sorted(survey.erased):
        lines += [f"Stored, but now marked incognito, and so would be erased: {' '.join(map(str, erased))}"]
    onward = " Run it again without --dry-run; --skip, --only, --since and --until leave some out."
    lines += [f"Nothing was stored.{onward if total.sources else ''}"]
    found = {"would_erase": erased, "projects": rows, "estimate": total.as_json()}
    show(args, report_json(report) | counts | found, lines)


def _line(source: Source, state: str) -> str:
    start = f"{source.pk:>5}  {state:<9}  {source.format:<18}"
    if source.is_incognito:
        return f"{start}  a legal hold keeps the stored part" if source.turn_count else start.rstrip()
    day = f"{source.started_at:%Y-%m-%d}{'*' if source.date_from_file else ' '}" if source.started_at else " " * 11
    turns = f"{source.turn_count:>5} turns, {source.human_turns:>3} typed"
    return f"{start}  {day} {turns}  {f'[{source.project}] ' if source.project else ''}{shorten(source.label, 50)}"
