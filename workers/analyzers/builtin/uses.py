"""Claims from calls that simply worked: a project's own commands with their exact flags, and dates that were set."""

import re
from collections.abc import Iterator

from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript, Turn
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.classifier import Label, judge
from workers.analyzers.builtin.repairs import CHATTY
from workers.analyzers.builtin.runs import Run
from workers.analyzers.builtin.selection import is_barred
from workers.analyzers.builtin.sentences import own_words, paragraphs, words
from workers.analyzers.builtin.wording import bare, leans_back
from workers.claims.claim import Claim, Hints, Quote

MOST_USES = 2
LONGEST_QUERY = 240
LONGEST_TITLE = 60
LONGEST_GOAL = 9  # words
# Any model knows these, so a plain use of one teaches nothing.
WELL_KNOWN = re.compile(
    r"git|gh|npm|npx|pnpm|yarn|bun|deno|node|tsc|vite|eslint|prettier|jest|vitest|pip3?|uvx?|poetry|pytest|ruff|mypy"
    r"|pyright|black|tox|cargo|rustc|go|gofmt|mvn|gradle|dotnet|gcc|g\+\+|clang|cmake"
    r"|apt(?:-get)?|brew|jq|xargs|chmod|ln"
    r"|ping|dig|nc|unzip|zip|gzip|open|code|source|\.|export|perl|bash|sh|zsh|python[\d.]*|ssh|scp|sqlite3|systemctl"
)
SCRIPT = re.compile(r"(?:python[\d.]*|node|bash|sh|uv run) (?:[\w./-]+\.\w+|-m \w+\.[\w.]+) |ssh [\w@.-]+ \w")
# Only one that shows where data lies and how it must be narrowed.
QUERY = re.compile(r"""\bselect\b[^";\n]+\bfrom \w+\.[\w.]+[^";\n]*\b(?:where|join)\b[^";\n]+""", re.IGNORECASE)
FOR_THE_MOMENT = re.compile(
    r"silence|mute|snooze|scale|kill|stop|delete|rm|remove|cancel|login|annotate|label|tag|comment"
)
LABELLED = re.compile(
    r"(?:--(?:reason|name|label|title|message|comment|note|desc\w*|out\w*|suffix|prefix|as)|-[mo])\b|/tmp/"
)
DATED_FLAG = re.compile(r"(--[\w-]+)[= ]\d{4}-\d\d")
DIARY = re.compile(r"calendar|remind|event", re.IGNORECASE)
DIARY_TITLE = re.compile(r"^(?:title|summary|text|name|subject): (.{4,100})$", re.MULTILINE)
DIARY_DATE = re.compile(r"^(?:start\w*|date|when|at|due\w*|time): (\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?)", re.MULTILINE)


def occasion(transcript: Transcript) -> str:
    """The title, to lead an episode with."""
    title = transcript.title.strip(" .:")
    is_fit = 0 < len(title) <= LONGEST_TITLE and "`" not in title and not is_barred(title)
    return f"{title}: " if is_fit else ""


def uses(transcript: Transcript, runs: list[Run], told: set[Run]) -> Iterator[Claim]:
    turns = transcript.turns
    known = {run.command.names[0] + flag for run in told for flag in run.command.flags}
    found: dict[tuple[str, ...], Claim] = {}
    for run in runs:
        if run.error is not None or run in told or run.thread:
            continue
        if run.tool:
            yield from _appointment(run)
        if query := QUERY.search(run.command.text):
            if len(query[0]) <= LONGEST_QUERY and _request(turns, run) is not None:
                found["query",] = _query(transcript, run, query[0])
        elif not run.tool and _is_notable(run) and {run.command.names[0] + flag for flag in run.command.flags} - known:
            request = _request(turns, run)
            if request is not None:
                found[tuple(run.command.names)] = _use(transcript, run, request)
    yield from sorted(found.values(), key=lambda claim: -claim.hints.worth)[:MOST_USES]


def _is_notable(run: Run) -> bool:
    command = run.command
    if command.only_looks or LABELLED.search(command.text) or any(map(FOR_THE_MOMENT.fullmatch, command.names[:3])):
        return False
    is_own = not WELL_KNOWN.fullmatch(command.names[0]) or SCRIPT.match(command.text)
    # A date says which run this was, and not how such a run is made.
    telling = {flag for flag in command.flags - CHATTY - set(DATED_FLAG.findall(command.text)) if len(flag) > 2}
    return bool(is_own and telling and "|" not in command.text)


def _request(turns: list[Turn], run: Run) -> list[Quote] | None:
    """The person's words for the job, if they are fit to name it. None if the job was meant for that once."""
    for number in range(run.call, max(-1, run.call - 6), -1):
        if turns[number].role == Role.HUMAN and MEMORY_MARKER not in turns[number].text:
            said = [each for sentences in paragraphs(own_words(turns[number].text[:600])) for each in sentences]
            if any(
                is_barred(each) or cues.NAMING.search(each) or judge(bare(each)).of(Label.ONE_OFF) > 0.4
                for each in said
            ):
                return None
            plain = (each for each in said if 2 < len(words(each)) <= LONGEST_GOAL and not re.search(r"[\d,?`]", each))
            return [Quote(number, each) for each in plain if _is_goal(bare(each))][:1]
    return []


def _is_goal(said: str) -> bool:
    is_order = (
        judge(said).of(Label.TASK) > 0.5
        and not said.casefold().startswith(("need", "can", "i ", "we "))
        and not cues.PASSING.search(said)
        and not re.search(r"(?i)\b(?:me|my)\b", said)
    )
    return bool(is_order) and not leans_back(said) and not said.casefold().startswith(("now", "then", "just", "go "))


def _use(transcript: Transcript, run: Run, request: list[Quote]) -> Claim:
    command = run.command
    goal = bare(request[0].text).rstrip(".!") if request else ""
    text = f"To {goal[0].lower()}{goal[1:]}, run `{command.text}`." if goal else f"Run `{command.text}`."
    episode = f"{occasion(transcript)}`{command.text}` worked."
    subject = command.subject
    hints = Hints(worth=min(0.5, 0.3 + 0.05 * len(command.flags)), bundle=subject)
    return Claim(Kind.PROCEDURE, text, (Quote(run.call, command.text), *request), subject, "", (episode,), hints)


def _query(transcript: Transcript, run: Run, query: str) -> Claim:
    text = f"{occasion(transcript)}This query worked: `{query.strip()}`."
    return Claim(Kind.PROCEDURE, text, (Quote(run.call, query),), "Queries", hints=Hints(worth=0.25))


def _appointment(run: Run) -> Iterator[Claim]:
    title, date = DIARY_TITLE.search(run.command.text), DIARY_DATE.search(run.command.text)
    if DIARY.search(run.tool) and title and date:
        quotes = (Quote(run.call, title[1]), Quote(run.call, date[1]))
        yield Claim(
            Kind.FACT, f"In the calendar: {title[1]}, on {date[1]}.", quotes, "Schedule", hints=Hints(worth=0.3)
        )
