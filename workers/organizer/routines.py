"""A project's own ways to build, test and run, from the commands that worked in session after session."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Kind, Trust
from memoryapp.core.transcripts import Outcome, Role, Turn
from memoryapp.readers.builder import SHELL_TOOL
from workers.analyzers.tool_work.calls import LONGEST_LINE, WELL_KNOWN, Command, commands_in, failure
from workers.claims.claim import Hints
from workers.claims.placeholders import CODE, PLACEHOLDER
from workers.organizer.history import History, Said

FEWEST_SESSIONS, MOST_TRIED, MOST_JOBS = 3, 20, 8  # the last, of one program
LEAST_SHARE = 0.1  # of the sessions that ran the commonest job
CHORES = {
    "check the types": r"type-?check|tsc|mypy|pyright",
    "format the code": r"fmt|format|prettier|black",
    "lint the code": r"lint|ruff|clippy|vet\b|rubocop",
    "run the tests": r"\b(?:py|vi|unit)?tests?\b|jest|rspec|e2e|tox\b|phpunit",
    "migrate the database": r"migrat|alembic",
    "generate code": r"generate|\bgen\b|codegen",
    "build the project": r"build|\bcompile",
    "deploy or release": r"deploy|release$|publish",
    "start the app locally": r"\b(?:dev|serve|runserver)$|compose up|^\w+ start$|^cargo run$",
}
WRAPPER = re.compile(r"^(?:\S+ exec|(?:uv|poetry|pipenv) run|npx|bunx|uvx|python[\d.]* -m) | run(?= )")
INTERPRETER = re.compile(r"run|-m|bun|node|python[\d.]*|(?:ba|z)?sh")
TOOLCHAIN = re.compile(r"npm|pnpm|yarn|bun|node|go|cargo|uv|poetry|python[\d.]*|(?:ba|z)?sh|docker|kubectl|dotnet")
VERB, SCRIPT = re.compile(r"[a-z][a-z\d]*(?:[:_-][a-z]\w*)*|-m"), re.compile(r"(?!/tmp/)[\w./-]+\.\w+|\./\S+")
OWN_VALUES = {"<text>": r"[\"'].* .*", "<path>": r"(?!-|@|\./\.\.\.$).*(?:\w/|\w\.[a-z]+$).*", "<id>": r"(?!-).*\d\d.*"}
Uses = dict[str, dict[int, tuple[Said, Command]]]  # by form, and then by session


def routines(history: History) -> Iterator[tuple[EntryState, Hints]]:
    calls = history.short_rows(Role.TOOL_CALL, LONGEST_LINE).exclude(source__outcome=Outcome.FAILURE)
    jobs: dict[str, Uses] = defaultdict(lambda: defaultdict(dict))
    for said in history.quotable(calls.filter(tool__iregex=SHELL_TOOL.pattern)):
        for command in commands_in(said.text):
            job, form = _read(command)
            jobs[job][form][said.source] = said, command
    sessions = {job: {source for uses in forms.values() for source in uses} for job, forms in jobs.items() if job}
    # Whether it is approved, waiting, rejected or forgotten, a job is proposed once.
    entries = (entry for entry in history.entries if entry.kind in (Kind.PROCEDURE, Kind.PREFERENCE))
    spans = [span for entry in entries for text in (entry.text, *entry.episodes) for span in CODE.findall(text)]
    spans += [cited.quote for cited in history.forgotten]
    known = {_read(command)[0] for span in spans for command in commands_in(PLACEHOLDER.sub("0", span))}
    ranked, taken = sorted(sessions, key=lambda job: (-len(sessions[job]), job)), Counter[str]()
    for job in ranked:
        share, program = len(sessions[job]) / len(sessions[ranked[0]]), job.split()[0]
        taken[program] += 1
        is_common = len(sessions[job]) >= FEWEST_SESSIONS and share >= LEAST_SHARE and taken[program] <= MOST_JOBS
        if is_common and job not in known and sessions[job] & history.read:
            yield from _proposed(history, job, jobs[job], share)


def _read(command: Command) -> tuple[str, str]:
    """Returns the job that a command does, if it is the project's own, and its form without one task's arguments."""
    if not command.names or not command.names[0][:1].islower() or WELL_KNOWN.fullmatch(command.names[0]):
        return "", ""
    words, rest, is_tool = command.called[:1], command.called[1:], TOOLCHAIN.fullmatch(command.names[0])
    while rest and len(words) < 4 and words[-1] not in ("add", "install"):
        word, chore = rest.pop(0), _chore(words[-1])
        if word.startswith("-") and word != "-m" and words[-1] in (words[0], "compose") and not chore:
            del rest[: len(rest) > 1 and bool(VERB.fullmatch(rest[1]))]  # an option before the verb, and its value
            continue
        is_over = (chore and (is_tool or len(words) == 1 or "run" in words)) or "." in words[-1].rpartition("/")[2]
        is_name = VERB.fullmatch(word) or (SCRIPT.fullmatch(word) and INTERPRETER.fullmatch(words[-1]))
        if not is_name or (is_over and _chore(word) in ("", chore)):
            break
        words.append(word)
    job, named = WRAPPER.sub("", " ".join(word.rpartition("/")[2] for word in words)), " ".join(words)
    is_own = _chore(job) or re.search(r" (?:run |compose |\S+[:.]\w)" if is_tool else r" |^\./", named)
    form = " ".join(word if word in words or word not in command.called else _masked(word) for word in command.tokens)
    return job if is_own else "", re.sub(r"(<\w+>)(?: \1)+", r"\1", form)


def _masked(token: str) -> str:
    masks = (name for name, value in OWN_VALUES.items() if re.fullmatch(value, token) and "=" not in token)
    return next(masks, re.sub(r"(?<==)[\"'].*", "<text>", token))


def _chore(job: str) -> str:
    return next((chore for chore, words in CHORES.items() if re.search(words, job)), "")


def _worked(history: History, said: Said) -> bool:
    """Reads a call's result. Results are most of a history's text, so only these few are read."""
    rows = history.rows.filter(source=said.source, number__range=(said.turn, said.turn + 30)).order_by("number")
    own = rows.filter(**rows.values("call_id", "thread")[0], role__in=(Role.TOOL_CALL, Role.TOOL_RESULT, Role.OUTSIDE))
    results = (Turn(Role(row.role), row.text, is_error=row.is_error) for row in own[1:2] if row.role != Role.TOOL_CALL)
    return all(result.role == Role.TOOL_RESULT and failure(result) is None for result in results)  # silence is success


def _proposed(history: History, job: str, forms: Uses, share: float) -> Iterator[tuple[EntryState, Hints]]:
    """Yields the commonest form that has worked of late, and the next if it differs by more than its options."""
    shown: dict[str, list[tuple[Said, Command]]] = {}
    for form in sorted(forms, key=lambda form: (-len(forms[form]) / (1 + form.count("<")), len(form), form))[:3]:
        uses = sorted(forms[form].values(), key=lambda use: (use[0].source in history.read, use[0].at), reverse=True)
        words = [word for word in form.split() if word[0] != "-" and word.removeprefix("./") not in "".join(shown)]
        # Each quoted session must show all of the entry, since the others may be excluded later.
        sessions = {said.source for earlier in shown.values() for said, _ in earlier} or set(forms[form])
        good = [use for use in uses[:MOST_TRIED] if use[0].source in sessions and _worked(history, use[0])]
        if words and len(shown) < 2 and len(good) > 1 and (not shown or good[0][0].source in history.read):
            is_fixed = len(uses) >= FEWEST_SESSIONS and len({command.text for _, command in uses}) == 1
            shown[uses[0][1].text if is_fixed else form] = good  # what never varies is no task's own
    quoted = [said.source for uses in list(shown.values())[-1:] for said, _ in uses[:3]]
    if good := [use for uses in shown.values() for use in uses if use[0].source in quoted]:
        lead = f"To {chore}, run" if (chore := _chore(job)) else "An everyday command in this project is"
        text, latest = f"{lead} `{'`. Another form is `'.join(shown)}`.", good[0][0]
        cited = sorted({said.citing(command.start, command.start + len(command.text)) for said, command in good})
        entry = EntryState(0, Kind.PROCEDURE, text, "", latest.at, Trust.AGENT, tuple(cited), history.project)
        key = f"How do I {chore or ' '.join(job.split()[:0:-1]) or job}? Which command?"
        entry = replace(entry, subject="Commands").with_keys({key: latest.source})
        yield entry, Hints(worth=0.5 + 0.2 * bool(chore) + 0.25 * share)
