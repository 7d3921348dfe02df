"""Bundles from what the agent ran: the command that worked, the one that failed first, and why."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memoryapp.core.enums import LONGEST_EPISODE, LONGEST_TEXT, Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Outcome, Role, Transcript
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.changes import is_update
from workers.analyzers.builtin.conclusions import Conclusions
from workers.analyzers.builtin.repairs import BAD_CALL, Repair, repairs
from workers.analyzers.builtin.runs import Run, argument_quotes, argument_text, is_argument, tool_name
from workers.analyzers.builtin.selection import is_barred
from workers.analyzers.builtin.sentences import own_words, paragraphs
from workers.analyzers.builtin.shell import PLACE_FLAG, Command
from workers.analyzers.builtin.uses import occasion, uses
from workers.analyzers.builtin.wording import shorten, telling_words, tidy
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.verifier import SHORTEST_QUOTE

DEAD_ENDS = 2
LONGEST_ERROR = 140
PIECE = re.compile(r"[\w#@.:/-]+=[^\s&]+|[#@]?\w[\w.-]*")
PROSE_FIELD = re.compile(r"(?:text|body|message|content|title|description|summary|[- ]*\w*_id|[- ]*amount):")


def procedures(transcript: Transcript, runs: list[Run]) -> Iterator[Claim]:
    if transcript.outcome == Outcome.FAILURE:
        yield from _dead_ends(transcript, runs)
        return
    said = Conclusions(transcript.turns, runs)
    found = repairs(runs, transcript.turns)
    found += said.detours({repair.worked for repair in found}, {repair.failed for repair in found})
    for repair in found:
        claim = (_retried_call if repair.worked.tool else _procedure)(transcript, repair, said)
        if claim and len(claim.text) <= LONGEST_TEXT:
            yield claim
    for failed, worked, cause in said.fixes():
        yield _fixed(transcript, failed, worked, cause)
    told = {run for repair in found for run in (repair.failed, repair.worked, *repair.steps)}
    for failed, worked, reasons in list(said.explained(told))[-DEAD_ENDS:]:
        told.add(worked)
        if len((claim := _explained(transcript, failed, worked, reasons)).text) <= LONGEST_TEXT:
            yield claim
    for run, quote in said.remaining():
        told.add(run)
        text = tidy(quote.text)
        # "The flag is no longer needed" is about whatever it was needed for.
        thing = run.command.subject if run.command.subject in run.command.things else ""
        text = f"{thing}: {text}" if thing and thing.casefold() not in text.casefold() else text
        hints = Hints(worth=0.55, is_update=is_update(text, ""), bundle=run.command.subject)
        yield Claim(Kind.LESSON, text, (quote, *_call_quotes(run)), run.command.subject, hints=hints)
    yield from uses(transcript, runs, told)


def _dead_ends(transcript: Transcript, runs: list[Run]) -> Iterator[Claim]:
    """Nothing in a failed session is known to have worked, whatever its exit code was."""
    failures = {_error(run): run for run in runs if run.error and not run.tool}
    for run in list(failures.values())[-DEAD_ENDS:]:
        text = occasion(transcript) + _what_failed(run)
        yield Claim(Kind.LESSON, text, _failure_quotes(run), run.command.subject, hints=Hints(worth=0.5))


def _procedure(transcript: Transcript, repair: Repair, said: Conclusions) -> Claim:
    failed, worked = repair.failed, repair.worked
    bad, good = failed.command.text, worked.command.text
    first = " and ".join(f"`{step.command.text}`" for step in repair.steps)
    if first:
        text = f"If `{bad}` fails, run {first} first."
    elif failed.error is not None and (good.startswith(f"{bad} ") or good.endswith(f" {bad}")):
        text = f"Run `{good}`: it fails without `{good.replace(bad, '', 1).strip(' &;')}`."
    elif failed.error is not None and failed.command.names[0] != worked.command.names[0]:
        text = f"Run `{good}` in place of `{bad}`, which fails."
    else:
        text = f"Run `{good}`."  # the episode has the form that failed, which must not read as current
    quotes = [*_failure_quotes(failed), *(Quote(run.call, run.command.text) for run in (*repair.steps, worked))]
    proof = transcript.turns[worked.result].text.strip().rpartition("\n")[2].strip()
    if SHORTEST_QUOTE <= len(proof) <= LONGEST_ERROR and not cues.PLANTED.search(proof):
        quotes.append(Quote(worked.result, proof))
    reasons = said.reasons(repair)
    error = re.sub(r"(?i)^\W*error\W+", "", _error(failed)).replace("`", "'")
    if not reasons and error and "in place of" not in text and not BAD_CALL.search(error):
        text += f" The error was “{error}”."
    for reason in reasons:
        if len(text) + len(tidy(reason.text)) < LONGEST_TEXT:
            text, quotes = f"{text} {tidy(reason.text)}", [*quotes, reason]
    ending = f"It worked after {first}." if first else f"`{good}` worked."
    hints = Hints(
        worth=0.8,
        is_update=bool(BAD_CALL.search(failed.error or "")),
        replaces="" if first else bad,
        bundle=failed.command.subject,
    )
    attribute = "" if first else _job(failed.command, is_replaced="in place of" in text)
    episode = _episode(transcript, _what_failed(failed), ending)
    if failed.error is None and (complaint := _complaint(transcript, repair)):
        added = " ".join(sorted(worked.command.flags - failed.command.flags))
        episode = shorten(f"{occasion(transcript)}Without {added}: “{tidy(complaint.text)}”", LONGEST_EPISODE)
        quotes.append(complaint)
    return Claim(Kind.PROCEDURE, text, tuple(quotes), failed.command.subject, attribute, (episode,), hints)


def _complaint(transcript: Transcript, repair: Repair) -> Quote | None:
    """What a person found wrong with a run that gave no error. It is how the next one to meet it will ask."""
    for number in range(repair.failed.result, repair.worked.call):
        turn = transcript.turns[number]
        if turn.role == Role.HUMAN and MEMORY_MARKER not in turn.text:
            said = (each for sentences in paragraphs(own_words(turn.text[:600])) for each in sentences)
            fit = (each for each in said if len(telling_words(each)) > 2 and not is_barred(each))
            return next((Quote(number, each) for each in fit if not cues.PASSING.search(each)), None)
    return None


def _retried_call(transcript: Transcript, repair: Repair, said: Conclusions) -> Claim | None:
    """A tool other than the shell, called again with other arguments."""
    failed, worked, turns = repair.failed, repair.worked, transcript.turns
    before, after = (
        [line for line in run.command.text.splitlines() if is_argument(line) and not PROSE_FIELD.match(line)]
        for run in (failed, worked)
    )
    changed, old = (
        [line for line in after if line not in before][:2],
        [line for line in before if line not in after][:1],
    )
    new = set(PIECE.findall(" ".join(changed))) - set(PIECE.findall(failed.command.text))
    between = " ".join(turn.text for turn in turns[failed.result : worked.call] if turn.role == Role.HUMAN)
    if not new or any(len(piece) > SHORTEST_QUOTE and not piece.isalpha() and piece in between for piece in new):
        return None  # if a person gave the new value, their own words say it better
    tool = tool_name(worked.tool)
    text = f"{occasion(transcript)}Call the {tool} tool with {' and '.join(map(argument_text, changed))}."
    quotes = [quote for line in changed for quote in argument_quotes(worked.call, line)]
    quotes += [quote for line in old for quote in argument_quotes(failed.call, line)]
    for reason in said.reasons(repair):
        text, quotes = f"{text} {tidy(reason.text)}", [*quotes, reason]
    # An error from the web is outside content, and is not carried along.
    error = _error(failed) if turns[failed.result].role == Role.TOOL_RESULT else ""
    quotes += [Quote(failed.result, error.removesuffix("…"))] if error else []
    episode = f"With {argument_text(old[0])} it failed" if old else "Without that it failed"
    episode += f": “{error.replace('`', chr(39))}”." if error else "."
    hints = Hints(worth=0.65, is_update=bool(BAD_CALL.search(error)), replaces="".join(old).partition(": ")[2])
    return Claim(Kind.PROCEDURE, text, tuple(quotes), tool, "", (shorten(episode, LONGEST_EPISODE),), hints)


def _fixed(transcript: Transcript, failed: Run, worked: Run, cause: Quote) -> Claim:
    """A command that works again once the code is mended, which retires any way around it."""
    command = worked.command
    text = f"`{command.text}` works again, with no workaround. The cause, since fixed: "
    text += shorten(re.sub(r"(?i)^(?:root )?cause:\s*", "", tidy(cause.text)), LONGEST_TEXT - len(text))
    quotes = (Quote(worked.call, command.text), *_failure_quotes(failed), cause)
    episode = _episode(transcript, _what_failed(failed), "It passed once the code was fixed.")
    hints = Hints(worth=0.6, is_update=True)
    return Claim(Kind.PROCEDURE, text, quotes, command.subject, _job(command, is_replaced=True), (episode,), hints)


def _explained(transcript: Transcript, failed: Run, worked: Run, reasons: list[Quote]) -> Claim:
    text = occasion(transcript) + " ".join(tidy(reason.text) for reason in reasons)
    subject = failed.command.subject
    hints = Hints(worth=0.55, bundle=subject)
    if failed.tool:
        error = _error(failed) if transcript.turns[failed.result].role == Role.TOOL_RESULT else ""
        episodes = (f"At first it failed: “{error.replace('`', chr(39))}”.",) if error else ()
        quotes = (*reasons, *_call_quotes(worked), *_failure_quotes(failed)[1:][: bool(error)])
        return Claim(Kind.LESSON, text, quotes, subject, "", episodes, hints)
    is_same = failed.command.tokens == worked.command.tokens
    episode = _episode(
        transcript, _what_failed(failed), "It worked later." if is_same else f"`{worked.command.text}` worked."
    )
    quotes = (*reasons, *_failure_quotes(failed), *_call_quotes(worked))
    return Claim(Kind.LESSON, text, quotes, subject, "", (episode,), hints)


def _episode(transcript: Transcript, failure: str, ending: str) -> str:
    lead = occasion(transcript)
    fitting = (each for each in (f"{lead}{failure} {ending}", f"{lead}{failure}") if len(each) <= LONGEST_EPISODE)
    return next(fitting, shorten(failure, LONGEST_EPISODE))


def _call_quotes(run: Run) -> list[Quote]:
    if not run.tool:
        return [Quote(run.call, run.command.text)]
    lines = filter(is_argument, run.command.text.splitlines()[:2])
    return [quote for line in lines for quote in argument_quotes(run.call, line)[:1]]


def _error(run: Run) -> str:
    error = shorten(" ".join((run.error or "").split()), LONGEST_ERROR)
    return error if len(error.rstrip("… ")) >= SHORTEST_QUOTE else ""


def _failure_quotes(run: Run) -> tuple[Quote, ...]:
    error = _error(run).removesuffix("…")
    return Quote(run.call, run.command.text), *([Quote(run.result, error)] if error else [])


def _what_failed(run: Run) -> str:
    if run.error is None:
        return f"`{run.command.text}` did not do what was wanted."
    error = _error(run).replace("`", "'")
    return f"`{run.command.text}` failed" + (f" with “{error}”." if error else ".")


def _job(command: Command, *, is_replaced: bool) -> str:
    """One action on one target in one place has one working command. A bare action, like `git push`, has many."""
    names = command.names[1:]
    if len(names) < 2 - is_replaced or re.search(r"[;&]", command.text):
        return ""
    return " ".join([*names, *PLACE_FLAG.findall(command.text)])


def bundled(claims: list[Claim]) -> list[Claim]:
    """Ties what a person said in the course of a repair to its procedure."""
    spans = [
        (min(turns), max(turns), claim.hints.bundle)
        for claim in claims
        if claim.kind == Kind.PROCEDURE and claim.hints.bundle and (turns := [quote.turn for quote in claim.quotes])
    ]
    labels = {turn: label for start, end, label in spans for turn in range(start, min(end + 4, start + 30))}
    return [
        replace(claim, hints=replace(claim.hints, bundle=label))
        if claim.kind in (Kind.FACT, Kind.LESSON, Kind.DECISION)
        and (label := labels.get(claim.quotes[0].turn))
        and label.casefold() in claim.text.casefold()
        else claim
        for claim in claims
    ]
