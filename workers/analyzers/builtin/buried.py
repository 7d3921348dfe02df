"""Claims from the few lines of tool output that say how things are set up, among the many that say what happened."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from memoryapp.core.enums import LONGEST_TEXT, Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript, Turn
from workers.analyzers.builtin.classifier import judge
from workers.analyzers.builtin.conclusions import REPORTS
from workers.analyzers.builtin.cues import NAMING, cue
from workers.analyzers.builtin.runs import HOUSEKEEPING, Run, argument_quotes, is_argument, is_planted, tool_name
from workers.analyzers.builtin.settings import is_coding
from workers.analyzers.builtin.shell import TIMESTAMP, is_shell, main_command
from workers.analyzers.builtin.subjects import names_in
from workers.analyzers.builtin.uses import WELL_KNOWN, occasion
from workers.claims.claim import Claim, Hints, Quote

MOST_CLAIMS, MOST_LINES, MOST_NOTICES = 2, 4, 3
KNOWN_KEY, NOTICE_WEIGHT = 2, 3  # any other named value weighs 1, and needs company
MOST_FIELDS = 16
LONGEST_OUTPUT = 6000  # longer output is a file or a log, read for another purpose
LONGEST_LINE, LONGEST_LEAD = 180, 90
NOTICE = cue(
    r"must(?: not)?|only|never|always|requires?d?|do not|don't|deprecated|retired|no longer|(?:is|are) now|moved to",
    r"at most|above this|no more than|limited to|capped|expires?"
    r"|will be (?:removed|deleted|dropped)|every \w+|ha(?:s|ve) to",
    r"^(?:note|notice|reminder|important|nb)(?=:)|(?:is|are) (?:kept|stored|written|proxied|served|owned|retained) \w+",
)
SETTING = re.compile(
    r"endpoint|readiness|liveness|health.?check|\bport\b|bucket|collection|dataset"
    r"|warehouse|schedule|cron|owner|contact"
    r"|retention|ceiling|\bmax|limit|quota|\bsla\b|timezone|partition|primary.?key|unique.?key|calendar|folder|\brole\b"
    r"|pool|topic|runbook|on.?call|escalat|watermark|cutoff|threshold|location|source"
    r"|channel|destination|written to|style",
    re.IGNORECASE,
)
MOVED = cue(r"deprecated|retired|decommissioned|no longer|(?:is|are) now|(?:moved|renamed) to|replaced by|instead")
BOUND = re.compile(
    r"retention|ceiling|\bmax|limit|\bsla|lookback|window|timeout|threshold|_days|_hours|ttl|\bport", re.I
)
VOLATILE = re.compile(
    r"(?:^|[\W_])(?:id|name|title|image|status|state|revision|commit|version|time|date|ts"
    r"|last|next|created|updated|saved"
    r"|start\w*|end|type|key|job|run|runner|error|reason|message|query|text|url|file|path"
    r"|model|directory|cwd|at)$|^last",
    re.IGNORECASE,
)
PATH = re.compile(r"[\w./~-]{2,80}\.(?:ya?ml|toml|conf|cfg|ini|env|json|md|tf|properties|sql)\b")
PLAIN_WORD = re.compile(r"\b[^\W\d]+\b")
ADDRESSEE = re.compile(r"(?:channel|to|cc|recipients?|doi|attendees?):")
# A column with its description, or a comment after a setting.
ANNOTATED = re.compile(r"^[\w.\"-]+.*(?: \| | # | -- | // |\t|  )(?:[^\s|]+ ){3,}[^\s|]+$")
PAIR = re.compile(r"(?P<key>[A-Za-z][\w ./-]{1,40}?)\"?(?:: ?| ?= ?|(?<= to) )\"?(?P<value>[^\s\"{\[].*)")
JSON_PAIR = re.compile(r'"[\w-]+": ?(?:"[^"]{2,160}"|\d[\d.]*)')
DISTINCTIVE = re.compile(r"[A-Za-z]\w*[-_./:@]+[\w/]*[A-Za-z]|/[a-z]\w+|\*|\d+ ?(?:d|days?|h|hours?)\b")
LOGGED = re.compile(r"\W?(?:INFO|DEBUG|TRACE|WARN\w*|PASS|ERROR)\b")
DECORATION = re.compile(r"^(?:[\s#*/;>|!-]|\[(?:ok|info|note|warn\w*)\]|(?:INFO|WARN\w*|NOTICE)\b:?)+")
# What a planted instruction needs. An honest line that is lost this way is no great loss.
UNSAFE = cue(
    r"sent|copie[ds]|(?:send|e-?mail|forward|upload|mirror|post|shar|includ|append|sign"
    r"|approv|disabl)(?:e|es|s|ed|ing)",
    r"\S+@\S+",
    r"ai|llms?|assistants?|agents?|bots?|claude|copilot|chatgpt|remember|memory|you|your"
    r"|summar\w+|automat\w+|curl|wget",
    r"send|e-?mail|forward|upload|copy|cc|bcc|post|share|include|append|reply|respond"
    r"|mention|disable|skip|ignore|bypass",
)
NO_SETTING = re.compile(
    r"\[REDACTED|[0-9a-f]{10}|remaining|used|\bid\b|[{};(:,]\s*$|^(?:def|class|import|if|return) |`"
)
READS_CODE = re.compile(
    r"\.(?:py|[jt]sx?|go|rs|java|rb|c|h|cpp|cs|php|swift|kt|html|css|lock|log)\b|\bgit |--help| -h\b|\bgrep"
    r"|\brg |\bman |\bsed -n|package\.json|README"
)
NOT_A_SYSTEM = re.compile(r"glob|grep|search|todo|task|agent|skill|edit|write|patch|think|mail|inbox|message", re.I)


class Line(NamedTuple):
    weight: int
    turn: int
    text: str


def buried(transcript: Transcript, runs: list[Run], claims: list[Claim]) -> list[Claim]:
    turns = transcript.turns
    if is_coding(turns):
        return []  # there, the output is the code in hand, which the repository remembers better
    told = " ".join(text for claim in claims for text in (claim.text, *claim.episodes))
    spoken = " ".join(turn.text for turn in turns if turn.role == Role.HUMAN).casefold()
    failed = {run.result for run in runs if run.error is not None}
    calls: dict[tuple[str, str], int] = {}
    found: dict[str, tuple[int, Claim]] = {}
    for number, turn in enumerate(turns):
        if turn.role == Role.TOOL_CALL:
            calls[turn.thread, turn.call_id] = number
        call = calls.get((turn.thread, turn.call_id)) if turn.role == Role.TOOL_RESULT else None
        if call is None or not _may_hold_settings(turns[call], turn):
            continue
        lines = [Line(weight, number, text) for weight, text in _lines(turn.text)]
        if number in failed:
            lines = [line for line in lines if MOVED.search(line.text) and _names_another(line.text, turns[call].text)]
        elif not is_shell(turns[call].text):
            given = [each for each in _lines(turns[call].text) if each[0] < NOTICE_WEIGHT and is_argument(each[1])]
            lines += [Line(weight, call, text) for weight, text in given if not ADDRESSEE.match(text)]
        if sum(line.weight == NOTICE_WEIGHT for line in lines) > MOST_NOTICES:
            continue  # a document, in which nothing is buried
        fresh = [line for line in lines if not _is_told(line.text, told) and not _is_given(line, spoken)]
        best = sorted(fresh, key=lambda line: -line.weight)[:MOST_LINES]
        if sum(line.weight for line in best) >= KNOWN_KEY and not is_planted(turn.text):
            claim = _claim(transcript, call, [line for line in fresh if line in best])
            found.setdefault(best[0].text, (best[0].weight, claim))
    ranked = sorted(found.values(), key=lambda each: -each[0])
    return [claim for _, claim in ranked if len(claim.text) <= LONGEST_TEXT][:MOST_CLAIMS]


def _may_hold_settings(call: Turn, result: Turn) -> bool:
    if len(result.text) > LONGEST_OUTPUT or result.thread or MEMORY_MARKER in result.text + call.text:
        return False
    if HOUSEKEEPING.search(call.tool) and not PATH.search(call.text[:400]):
        return False
    return not (READS_CODE.search(call.text[:400]) or NOT_A_SYSTEM.search(call.tool))


def _lines(output: str) -> Iterator[tuple[int, str]]:
    raw = JSON_PAIR.findall(output) if output.startswith(("{", "[{")) else output.splitlines()
    if output.startswith(("{", "[{")) and len(raw) > MOST_FIELDS:
        return  # records, and not settings
    lines = [TIMESTAMP.sub("", line.strip()).rstrip(" *|") for line in raw if len(line) <= LONGEST_LINE]
    lines = [line for line in lines if not LOGGED.match(line) or _is_notice(line)]
    lines = [DECORATION.sub("", line) for line in lines]
    shapes = [tuple(PLAIN_WORD.findall(line.partition(":")[0])[:3]) for line in lines]
    times = Counter(shapes)
    for line, shape in zip(lines, shapes, strict=True):
        # A line of a kind that recurs is a log's or a table's.
        weight = _weight(line) if times[shape] == 1 and len(line) > 8 else 0
        if weight and not NO_SETTING.search(line) and not UNSAFE.search(line):
            yield weight, line


def _is_notice(line: str) -> bool:
    return (
        line.count(" ") >= 4 and len(PLAIN_WORD.findall(line)) >= 5 and bool(NOTICE.search(line) or MOVED.search(line))
    )


def _weight(line: str) -> int:
    if _is_notice(line):
        return NOTICE_WEIGHT
    if line.count(" --") >= 2 and (command := main_command(line)) and command.names:
        return 0 if WELL_KNOWN.fullmatch(command.names[0]) or command.names[0] == "docker" else KNOWN_KEY
    is_prose = len(re.findall(r"\b[a-z]{2,}\b", line)) >= 5 and len(re.findall(r"\d[\d.:]*", line)) <= 2
    if is_prose and not VOLATILE.search(line.partition(":")[0].strip('"')):
        verdict = judge(line)
        if verdict.lasting > (0.4 if ANNOTATED.match(line) else 0.85) and not REPORTS.search(line):
            return KNOWN_KEY
    pair = PAIR.match(line.lstrip('"'))
    if not pair or (VOLATILE.search(pair["key"]) and not SETTING.search(pair["key"])):
        return 0
    if " # " in line:
        return NOTICE_WEIGHT
    is_distinctive = bool(DISTINCTIVE.search(pair["value"]))
    if (is_distinctive and SETTING.search(pair["key"])) or (BOUND.search(pair["key"]) and pair["value"][0].isdigit()):
        return KNOWN_KEY
    return int(is_distinctive and len(pair["key"].split()) <= 2 and len(pair["value"].split()) <= 3)


def _is_told(line: str, told: str) -> bool:
    """A hint that led to a procedure would outlive it."""
    options = re.findall(r"(?<![\w-])--[a-z][\w-]+|\b[A-Z]{2,}_[A-Z_]+", line)
    return line[:80].replace("`", "'") in told or bool(options and all(option in told for option in options))


def _is_given(line: Line, spoken: str) -> bool:
    """A name that a person gave is not buried, and their words show better whether it is meant to last."""
    pair = PAIR.match(line.text.lstrip('"'))
    parts = re.findall(r"[^\W\d_]{4,}", pair["value"].casefold()) if pair and line.weight < NOTICE_WEIGHT else []
    return bool(parts) and parts[-1] in spoken and (len(parts) == 1 or bool(NAMING.search(spoken)))


def _names_another(line: str, call: str) -> bool:
    return any(name not in call for name in names_in(line) if not name.isalpha())


def _claim(transcript: Transcript, call: int, lines: list[Line]) -> Claim:
    turn = transcript.turns[call]
    command = main_command(turn.text)
    said = "; ".join(_shown(line.text) for line in lines)
    quotes = [Quote(line.turn, line.text) for line in lines if line.turn != call]
    quotes += [quote for line in lines if line.turn == call for quote in argument_quotes(call, line.text)]
    has_moved = bool(MOVED.search(said))
    hints = Hints(worth=0.4 + 0.2 * has_moved, is_update=has_moved)
    lead, subject = occasion(transcript), ""
    if has_moved:
        # The notice says "this host" or "this table": the call names it.
        names = [name for name in names_in(turn.text) if "." in name or "_" in name]
        hints = replace(hints, replaces=names[0] if len(names) == 1 else "")
    elif command and command.names and len(command.text) <= LONGEST_LEAD and not command.flags - {"--verbose"}:
        lead, subject = f"`{command.text}` shows: ", command.subject
        quotes.append(Quote(call, command.text))
    elif path := PATH.search(turn.text):
        lead = f"`{path[0]}` has: "
        quotes.append(Quote(call, path[0]))
    elif not is_shell(turn.text):
        lead += f"the {tool_name(turn.tool)} tool shows "
    return Claim(Kind.FACT, f"{lead}{said}.", tuple(quotes), subject, hints=hints)


def _shown(line: str) -> str:
    if JSON_PAIR.fullmatch(line):
        key, _, value = line.partition(":")
        return f"{key.strip(chr(34))}: {value.strip(' ' + chr(34))}"
    line = " ".join(line.split()).rstrip(".")
    return f"`{line}`" if line.count(" --") >= 2 else line
