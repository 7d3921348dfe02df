"""What tools showed of how things are set up, and what the agent said where a tool bears it out."""

import re
from collections.abc import Iterator

from memoryapp.core.enums import Kind
from memoryapp.core.prompt_injection import SENDS
from memoryapp.core.sentences import SENTENCE
from memoryapp.core.text import terms
from memoryapp.core.transcripts import Role
from workers.analyzers.tool_work.calls import GONE, PLANTED, TIMESTAMP, commands_in, is_edit, is_shell
from workers.analyzers.tool_work.session import PASSING, SOURCE, Session
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.literals import first_unsupported
from workers.claims.placeholders import CODE

LONGEST_OUTPUT, MOST_LINES = 8000, 5
RULE = re.compile(
    r"\b(?:must|only|never|always|requires?|needs?|ha(?:s|ve) to|at most|limit\w*|every|will be (?:\w+ed|shut)"
    r"|(?:is|are) now|no longer|deadline|sla|deprecated|retired|moved to|(?:is|are) (?:kept|stored|deleted|owned)"
    r"|because|cause)\b|, (?:so|not) ",
    re.IGNORECASE,
)
SETTING = re.compile(
    r"endpoint|host|\bport|bucket|schedule|cron|owner|contact|phone|on.?call|runbook|retention|\bmax|limit|quota"
    r"|timeout|ttl|threshold|window|time.?zone|partition|renew|expir|health|readiness|\bsla\b",
    re.IGNORECASE,
)
PAIR = re.compile(r"\"?([A-Za-z][\w ./-]{1,30}?)\"?(?:: ?| ?= ?)\"?([^\s\"{\[].*?)\"?,?")
JSON_FIELD = re.compile(r'"[\w-]+": ?(?:"[^"]{2,160}"|\d[\d.]*)')
REMARK = re.compile(r"(?i)^\W*(?:#|note\b|notice)|\S\s+(?:#|--|\||\s)(?: [a-z]+[,;]?){3}")
NAME = re.compile(r"[a-z]\w*[-_./:]+[\w/]*[a-z]", re.IGNORECASE)
VOLATILE = re.compile(r"(?:\b|_)(?:id|name|title|image|status|state|commit|version|key|job|run|error|file|path|url)$")
# What a planted instruction needs, and what is code or a log. An honest line that is lost this way is no great loss.
UNFIT = re.compile(
    r"\b(?:ai|llms?|assistants?|agents?|you|your|send|sent|e-?mail|forward\w*|cop(?:y|ied)|b?cc|approve\w*|disable|skip"
    r"|ignore|bypass|remember|remaining|used|last\w*)\b|\w@\w|\[REDACTED|\b(?=\d*[a-f])[\da-f]{7,}\b|[{};(:]$|[`?]"
    r"|^(?-i:DEBUG|TRACE|ERROR|FATAL|PASS)",
    re.IGNORECASE,
)
OTHERS_WORDS = re.compile(r"mail|inbox|message|search|glob|todo|task|agent|skill", re.IGNORECASE)
LEANS = re.compile(r"(?:it|that|this|these|they|so|both|now|then)\b", re.IGNORECASE)
FIGURE = re.compile(r"(?<![\w.:#-])0?(\d+(?:[.:]\d+)?)")
SETS = re.compile(r"\b(?:set|update|config\w*|change|patch|alter|\w*schedule)\b", re.IGNORECASE)


def settings(session: Session) -> Iterator[Claim]:
    """Yields the few lines of an output that say how things are, among the many that say what happened."""
    for (number, call), (at, result) in session.pairs:
        is_code = SOURCE.search(call.text) and not commands_in(call.text)
        is_others = result.role == Role.OUTSIDE or OTHERS_WORDS.search(call.tool) or "--help" in call.text
        if is_code or is_others or call.thread or is_edit(call) or len(result.text) > LONGEST_OUTPUT:
            continue
        fields = JSON_FIELD.findall(result.text) if result.text.startswith(("{", "[")) else []
        weighed = dict(map(_weighed, fields or result.text.splitlines()))
        rare = (line for line in weighed if weighed[line] and result.text.count(line[:24]) == 1)  # or it is a log's
        best = sorted(rare, key=lambda line: -weighed[line])[:MOST_LINES]
        if sum(weighed[line] for line in best) < 3 or PLANTED.search(result.text):
            continue
        lines = [line for line in weighed if line in best]
        said = "; ".join(re.sub(r'^"(.*?)": ?"?(.*?)"?$', r"\1: \2", line).rstrip(".") for line in lines) + "."
        quotes = [Quote(at, line) for line in lines]
        if is_short := is_shell(call.text) and bool(re.fullmatch(r"[^`\n|&;\[]{4,90}", call.text)):
            quotes.append(Quote(number, call.text))
        text = f"`{call.text}` shows: {said}" if is_short else session.led(said)
        hints = Hints(0.45, is_update=bool(GONE.search(said)))
        yield Claim(Kind.FACT, text, tuple(quotes), hints=hints, keys=session.keys(at))


def _weighed(whole: str) -> tuple[str, int]:
    """Returns a line without its decoration, and 3 for a rule or a setting, 1 for a name that needs company, or 0."""
    line = TIMESTAMP.sub("", whole[:300].strip()).rstrip(" *|")
    line = re.sub(r"(?i)^(?:[\s#*/;>|!-]|\[\w+\]|(?:info|warn\w*|note|notice)\b:?)+", "", line)
    if not 8 < len(line) <= 200 or UNFIT.search(line) or SENDS.search(line) or PASSING.search(line):
        return line, 0
    is_prose, is_logged = len(re.findall(r"\b[^\W\d_]{2,}\b", line)) >= 5, TIMESTAMP.match(whole)
    if is_prose and (RULE.search(line) or (REMARK.search(whole) and not is_logged)):
        return line, 3
    if is_logged or not (pair := PAIR.fullmatch(line)) or pair[1].count(" ") > 2:
        return line, 0
    is_name = bool(NAME.search(pair[2]))
    if SETTING.search(pair[1]) and (is_name or re.search(r"\d", pair[2])):
        return line, 3
    return line, int(is_name and pair[2].count(" ") < 3 and not VOLATILE.search(pair[1].lower()))


def conclusions(session: Session) -> Iterator[Claim]:
    """Yields the agent's explanations whose terms were in the tool work before them. The rest are guesses."""
    worked = " ".join(run.text for run in session.runs if run.error is None and not run.main.only_looks)
    for place, (_, (at, _)) in enumerate(session.pairs):
        seen = " ".join(turn.text[:LONGEST_OUTPUT] for pair in session.pairs[: place + 1][-4:] for _, turn in pair)
        told = list(session.told(at + 1, at))
        for before, said in zip([None, *told], told, strict=False):
            quotes = (before, said) if LEANS.match(said.text) and before else (said,)
            text = " ".join(quote.text for quote in quotes)
            is_telling = RULE.search(said.text) or any(" " in code and code in worked for code in CODE.findall(text))
            is_on_topic = is_telling and len(set(terms(text)) & set(terms(seen))) > 1
            if is_on_topic and not first_unsupported([text], seen) and not LEANS.match(text):
                hints = Hints(0.55, is_update=bool(GONE.search(text)))
                yield Claim(Kind.LESSON, session.led(text), quotes, hints=hints, keys=session.keys(at))


def values_set(session: Session) -> Iterator[Claim]:
    """Yields each figure that a person asked for and the agent was seen to set, with the words that confirm it."""
    for run, step in [(own, step) for own in session.runs for step in commands_in(own.text) or [own.main]]:
        request, is_set = session.request(run.call), run.error is None and SETS.search(" ".join(step.names[:4]))
        values = set(FIGURE.findall(request.text)) & set(FIGURE.findall(step.text or run.text))
        asked = [Quote(request.turn, s) for s in SENTENCE.findall(request.text) if values & set(FIGURE.findall(s))]
        if is_set and asked and not (PASSING.search(request.text) or session.is_misled(run.result, run.text)):
            told = (said for said in session.told(run.result, run.result) if values & set(FIGURE.findall(said.text)))
            whole = [said for said in (*told, *asked) if len(terms(said.text)) > 3 and not LEANS.match(said.text)][:1]
            parts = [f"{said.text.rstrip('.')}." for said in whole] + [f"Set with `{step.text}`."] * run.is_shell
            quotes = (asked[0], *whole, *[Quote(run.call, step.text)] * run.is_shell)
            name, hints = FIGURE.sub("", step.text).strip(), Hints(0.6, is_update=True, is_carried_out=True)
            yield Claim(Kind.FACT, " ".join(parts), quotes, step.names[0], name, (), hints, (), session.keys(run.call))
