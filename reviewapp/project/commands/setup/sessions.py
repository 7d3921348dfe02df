"""The first step: finding the agents' logs, showing what they hold, and handing in what the user wants."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from memoryapp.access.audit_chain import record_event
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from memoryapp.erasure.finishing import finish
from memoryapp.ingest.files import Ingestion
from memoryapp.ingest.filters import NO_PROJECT, Selection, Survey
from memoryapp.ingest.log_places import PLACES, Logs, find_logs
from memoryapp.ingest.report import Report
from memoryapp.models import Store
from reviewapp.project.commands.setup.dialogue import Dialogue, short_path
from reviewapp.project.commands.shared import progress, store_flag, warn
from reviewapp.repository.projection import project

MOST_PROBLEMS = 5
LEFT_OUT = "projects.left_out"  # the last such event has all that stay out
NONE = "0"


@dataclass
class HandedIn:
    logs: list[Logs]
    sources: int = 0  # new or grown
    left_out: list[str] = field(default_factory=list)  # projects


def hand_in(dialogue: Dialogue, store: Store) -> HandedIn:
    args = dialogue.args
    for path in args.paths:
        if not os.path.lexists(path):
            raise DreamdeskError(f"{path} does not exist. Name a file or a folder of sessions.")
    result = HandedIn([Logs.at(path.absolute()) for path in args.paths] or list(find_logs()))
    paths, later = [logs.path for logs in result.logs], f"`dreamdesk ingest PATH{store_flag(args)}`"
    if not paths:
        agents = ", ".join(place.agent for place in PLACES)
        dialogue.say(f"No logs were found ({agents}). Those that lie in a project are found from its folder.")
        dialogue.say(f"{later} hands in any others, such as a ChatGPT export.")
        return result
    _show_logs(result.logs)
    if not dialogue.confirm("Read these to see what they hold? Nothing is stored or sent yet.", default=True):
        dialogue.say(f"Nothing was read. {later} hands in what you choose.")
        return result

    selection, survey = Selection(since=args.since, until=args.until), Survey()
    _show_problems(dialogue, _read(dialogue, store, paths, selection, survey))
    names = sorted(survey.projects, key=lambda name: (-len(survey.projects[name].sessions), name))
    _show_survey(dialogue, survey, names)
    shown, earlier = [name or NO_PROJECT for name in names], _left_out_before(store)
    result.left_out = _to_leave_out(dialogue, shown, [name for name in shown if _hash(store, name) in earlier])
    staying_out = earlier - {_hash(store, name) for name in shown} | {_hash(store, name) for name in result.left_out}
    wanted = [tally for name, tally in survey.projects.items() if (name or NO_PROJECT) not in result.left_out]
    sessions = count(len({session for tally in wanted for session in tally.sessions}), "session")
    question = f"Store {sessions} on this machine, with secrets redacted?" if wanted else "Erase them?"
    has_news = bool(wanted or survey.erased)
    if has_news and not dialogue.confirm(question, default=not survey.erased):
        dialogue.say("Nothing was stored.")
        return result
    if staying_out != earlier:
        record_event(store, LEFT_OUT, actor=args.operator, projects=sorted(staying_out))
    if not has_news:
        dialogue.say("There is nothing new to hand in.")
        return result

    report = _read(dialogue, store, paths, replace(selection, only_projects=args.only, skip_projects=result.left_out))
    finish(store)  # a stored session may have turned incognito
    project(store)
    states = Counter(source.state for source in report.sources.values())
    result.sources = states["new"] + states["grown"]
    for line in (f"Stored {count(result.sources, 'session')}.", *report.notices()):
        dialogue.say(line)
    if report.errors:
        dialogue.fail(f"{count(len({problem.path for problem in report.errors}), 'file')} could not be read.")
    return result


def _read(
    dialogue: Dialogue, store: Store, paths: list[Path], selection: Selection, survey: Survey | None = None
) -> Report:
    ingestion = Ingestion(store, dialogue.args.operator, selection=selection, survey=survey)
    ingestion.on_file = lambda name: progress(f"{'Reading' if survey else 'Storing'} {name}")
    try:
        ingestion.add_all(paths)
    finally:
        progress("")
    return ingestion.report


def _show_logs(found: list[Logs]) -> None:
    _table([(logs.agent, short_path(logs.path), count(logs.files, "file"), _size(logs.size)) for logs in found], "<<>>")


def _show_problems(dialogue: Dialogue, report: Report) -> None:
    for problem in report.errors[:MOST_PROBLEMS]:
        warn(f"dreamdesk: {problem.path}: {problem.message}")
    unnamed = len({problem.path for problem in (*report.errors[MOST_PROBLEMS:], *report.skipped)})
    if unnamed:
        files = count(unnamed, "file")
        dialogue.say(f"Passed over {files}, in whole or in part. `dreamdesk ingest PATH --dry-run` says why.")


def _show_survey(dialogue: Dialogue, survey: Survey, names: list[str]) -> None:
    if names:
        rows = [("", "Project", "Sessions", "From", "To", "Text")]
        for number, name in enumerate(names, 1):
            tally = survey.projects[name]
            sessions, size = f"{len(tally.sessions):,}", _size(tally.characters)
            rows.append((str(number), name or NO_PROJECT, sessions, str(tally.first), str(tally.last), size))
        warn("")
        _table(rows, "><><<>")
    if survey.unchanged:
        dialogue.say(f"Stored already: {count(len(survey.unchanged), 'session')}.")
    if survey.incognito:
        dialogue.say(f"Kept out as incognito: {count(len(survey.incognito), 'session')}.")
    if erased := " ".join(map(str, sorted(survey.erased))):
        dialogue.say(f"These stored sources are now marked incognito, and would be erased: {erased}")


def _left_out_before(store: Store) -> set[int]:
    last = store.audit_events.filter(action=LEFT_OUT).order_by("number").last()
    return set(last.details["projects"]) if last else set()


def _hash(store: Store, name: str) -> int:
    """Recognises a project again, without keeping the name of what was to stay out."""
    return int(store.digest("project", name.casefold())[:12], 16)


def _to_leave_out(dialogue: Dialogue, names: list[str], earlier: list[str]) -> list[str]:
    """Returns the projects to leave out. The `earlier` ones stay out, until an answer or `--only` lets them in."""
    args = dialogue.args
    if not (args.yes or args.only or args.skip) and names:
        usual = f"Enter for {', '.join(earlier)}, as last time; {NONE} for none" if earlier else "Enter for none"
        prompt = f"Projects to leave out, by number or name ({usual}):"
        return dialogue.ask(prompt, lambda answer: [] if answer == NONE else _named(answer, names) or earlier)
    known = [name.casefold() for name in names]
    for name in (*args.only, *args.skip):
        if names and name.casefold() not in known:
            dialogue.say(f"No new session is of a project named {name}.")
    if earlier and not args.only:
        dialogue.say("What was left out last time stays out. `--only NAME` hands a project in.")
    selection = Selection(args.only, args.skip if args.only else [*args.skip, *earlier])
    left_out = [name for name in names if not selection.admits(name, selection.since)]
    left_out += [name for name in args.skip if name.casefold() not in known]  # it may have sessions later
    if left_out:
        dialogue.say(f"Left out: {', '.join(left_out)}.")
    return left_out


def _named(answer: str, names: list[str]) -> list[str]:
    """Reads numbers, ranges such as 2-5, and names. A name with a space needs commas around it."""
    by_name, chosen = {name.casefold(): name for name in names}, []
    parts = [part.strip().casefold() for part in answer.split(",")]
    for word in (word for part in parts for word in ([part] if part in by_name else part.split())):
        span = re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", word)
        if span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(names):
            chosen += names[int(span[1]) - 1 : int(span[2] or span[1])]
        elif word in by_name:
            chosen.append(by_name[word])
        else:
            raise DreamdeskError(f"{word} is not in the list. Give names, or numbers from 1 to {len(names)}.")
    return list(dict.fromkeys(chosen))


def _table(rows: Sequence[Sequence[str]], alignments: str) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, alignments, widths, strict=True)
        warn("  " + "  ".join(f"{cell:{alignment}{width}}" for cell, alignment, width in cells if width))


def _size(amount: int) -> str:
    return f"{amount / 1e6:,.1f} MB" if amount >= 999_500 else f"{max(amount / 1e3, 1):.0f} kB"
