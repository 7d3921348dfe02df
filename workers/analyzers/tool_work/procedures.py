"""Ways of doing a job: a call that failed and then worked in another form, or an own command with telling options."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from memoryapp.core.enums import LONGEST_EPISODE, LONGEST_TEXT, Kind
from memoryapp.core.text import shorten, terms
from memoryapp.core.transcripts import Role
from workers.analyzers.tool_work.calls import GONE, WELL_KNOWN, commands_in
from workers.analyzers.tool_work.session import PASSING, Run, Session
from workers.claims.claim import Claim, Hints, Quote

PATIENCE = 5  # runs after which a success no longer answers a failure
MOST_USES, MISSPELT = 2, 0.8
CHATTY = re.compile(r"-[vqxs]+|--(?:verbose|debug|quiet|silent|json|no-color|tb|limit)|DEBUG|VERBOSE")
# These say which run it was, and not how such a run is made.
WHICH = re.compile(r"-\w|--(?:env\w*|namespace|context|region|date|day|since|from|to|tag|version|id)")
FOR_ONCE = re.compile(r"\b(?:set|silence|mute|snooze|scale|kill|stop|delete|remove|cancel|login)\b|/tmp/|--reason|\$\(")
OF_ONE_TASK = re.compile(r"^g(?:it|h) |#|\d\d|/(?:Users|home|tmp)/|\$\(|&&")
PROSE_FIELD = re.compile(r"text|body|message|content|title|description|summary|(?:\w*_)?id|amount")


def procedures(session: Session) -> Iterator[Claim]:
    repairs: dict[Run, tuple[Run, str, list[Quote]]] = {}
    earlier: list[Run] = []
    for run in session.runs:
        earlier = [other for other in earlier[-PATIENCE:] if other.edits == run.edits]  # or an edit explains it
        for at, failed in enumerate(earlier if run.error is None else ()):
            if advice := _advice(session, failed, earlier[at + 1 :], run):
                # If the first repair was not the whole of it, what failed at first is what the last one replaces.
                repairs[run], earlier = (repairs.pop(failed, (failed,))[0], *advice), []
                break
        earlier.append(run)
    found = [(run, *repair) for run, repair in repairs.items() if not session.is_misled(run.result, run.text)]
    yield from (_claim(session, *repair) for repair in found)
    jobs = {tuple(run.main.names): run for run in session.runs if not session.is_coding and _is_telling(session, run)}
    told = " ".join(advice for _, _, advice, _ in found)
    for run in [run for run in jobs.values() if " ".join(run.main.names) not in told][-MOST_USES:]:
        yield _claim(session, run, None, f"Run `{run.text}`.", [])


def _is_telling(session: Session, run: Run) -> bool:
    main, request = run.main, session.request(run.call).text
    is_own = run.is_shell and not (WELL_KNOWN.fullmatch(main.names[0]) or main.only_looks or FOR_ONCE.search(run.text))
    options = [name for name in main.options if not (CHATTY.fullmatch(name) or WHICH.fullmatch(name))]
    # A word that a person chose for this run, such as a label or a colour, is no part of how it is done.
    values = " ".join(word.rpartition("=")[2] for word in main.called[len(main.names) :] if word not in main.options)
    chosen = set(terms(values)) & set(terms(request)) - set(terms(f"{session.title} {' '.join(main.names)}"))
    if run.error is not None or PASSING.search(request) or any(word.isalpha() and len(word) > 4 for word in chosen):
        return False
    return bool(is_own and options) and not session.is_misled(run.result, run.text)


def _advice(session: Session, failed: Run, between: list[Run], worked: Run) -> tuple[str, list[Quote]] | None:
    old, new = failed.main, worked.main
    steps = [run for run in between if run.error is None and not run.main.only_looks]
    # One that gave no error may still have been wrong, if it was at once run again with one more option.
    is_redone = not (between or session.is_coding or new.only_looks) and set(old.tokens) < set(new.tokens)
    if failed.error is None and not (is_redone and old.names == new.names):
        return None
    if failed.is_shell != worked.is_shell or any(step.main.names == new.names for step in steps):
        return None
    if not worked.is_shell:
        return _other_arguments(failed, worked) if old == new else None
    if failed.text != worked.text:
        return (f"Run `{worked.text}`.", []) if _is_another_form(session, failed, worked) else None
    if session.is_coding or len(steps) not in (1, 2) or not all(step.is_shell for step in steps):
        return None
    first = " and ".join(f"`{step.text}`" for step in steps)
    return f"If `{failed.text}` fails, run {first} first.", [Quote(run.call, run.text) for run in steps]


def _is_another_form(session: Session, failed: Run, worked: Run) -> bool:
    """Tells whether it does the same job in another way. A narrower job, or another one, that works shows nothing."""
    old, new, output = failed.main, worked.main, session.turns[failed.result].text[:3000]
    before, after = ([token for step in commands_in(run.text) for token in step.tokens] for run in (failed, worked))
    added = [token for token in after if token not in before and not CHATTY.fullmatch(token.partition("=")[0])]
    gone = " ".join(token for token in before if token not in after)
    is_typo = SequenceMatcher(None, gone, " ".join(added)).ratio() > MISSPELT and not re.search(r"\d", gone)
    is_other_look = new.only_looks > old.only_looks or (old.only_looks and old.names[1:] != new.names[1:])
    if not added or is_typo or is_other_look:
        return False
    is_wrapped, options = f" {failed.text} " in f" {worked.text} "[1:], new.options - old.options
    if session.is_coding:  # most failures there are the code's own, so the error has to ask for what was added
        is_asked_for = old.names == new.names and any(len(name) > 2 and name in output for name in options)
        return (is_asked_for or is_wrapped) and not OF_ONE_TASK.search(worked.text)
    if is_wrapped or old.names == new.names or (old.names[:2] == new.names[:2] and options):
        return True
    is_akin = set(old.called[1:]) & set(new.called) or any(len(word) > 3 and word in output for word in added)
    return bool(is_akin and GONE.search(output) and "No such file" not in output)


def _other_arguments(failed: Run, worked: Run) -> tuple[str, list[Quote]] | None:
    before, after = (set(terms(run.text)) for run in (failed, worked))
    lines = [line for line in worked.text.splitlines() if line not in failed.text.splitlines() and "`" not in line]
    pairs = [line.split(": ", 1) for line in lines if re.fullmatch(r"\w+: \S.{0,199}", line)]
    pairs = [pair for pair in pairs if not PROSE_FIELD.fullmatch(pair[0])][:2]
    # The file held a name and its value apart, so they are quoted apart.
    quotes = [Quote(worked.call, part) for pair in pairs for part in pair if len(part.strip()) > 3]
    given = " and ".join(f"{name} `{value}`" if len(value) > 3 else f"another {name}" for name, value in pairs)
    is_alike = 2 * len(before & after) >= len(before)
    return (f"Call the {worked.main.names[0]} tool with {given}.", quotes) if quotes and is_alike else None


def _claim(session: Session, worked: Run, failed: Run | None, text: str, quotes: list[Quote]) -> Claim:
    first, name = failed or worked, worked.main.names[0]
    is_shown = session.turns[first.result].role == Role.TOOL_RESULT  # an error from the web is outside content
    error = shorten(" ".join((first.error or "").split()), 140) if is_shown else ""
    quotes += [Quote(first.result, error.removesuffix("…"))] if error else []
    quotes += [Quote(run.call, run.text) for run in (first, worked) if run.is_shell]
    episode = f"`{first.text}`" if first.is_shell else "Without that it"
    episode += " did not do what was wanted" if first.error is None else " failed"
    episode += f": “{error.replace('`', chr(39))}”." if error else "."
    if session.is_coding:  # the same words in each session, so that they make one entry
        needed = " ".join(sorted(worked.main.options - first.main.options))
        text = f"{text[:-1]}: it fails without `{needed or worked.text.replace(first.text, '').strip()}`."
    else:
        text, episode = text if failed and worked.is_shell else session.led(text), session.led(episode)
        news = set(terms(f"{text} {error}")) - set(terms(f"{first.text} {session.title} run call tool error fails"))
        for said in session.told(first.result if failed else max(first.call - 1, 0), worked.result):
            # What it said just before the call is the diagnosis that it acted on.
            is_reason = len(news.intersection(terms(said.text))) > 1 or said.turn == worked.call - 1
            if is_reason and len(f"{text} {said.text}") <= LONGEST_TEXT:
                text, quotes = f"{text} {said.text}", [*quotes, said]
    replaces = first.text if first.is_shell and f"`{first.text}`" not in text else ""
    hints = Hints(0.7 if failed else 0.4, is_update=bool(GONE.search(error)), replaces=replaces, bundle=name)
    episodes = (episode,) if failed and len(episode) <= LONGEST_EPISODE else ()
    keys = () if session.is_coding else session.keys(first.call)
    return Claim(Kind.PROCEDURE, text, tuple(quotes), name, "", episodes, hints, keys=keys)
