"""A session's own entry: its title, date and edited files. Approving it opens the session's turns to deep recall."""

import re
from collections import Counter
from collections.abc import Sequence

from memoryapp.core.enums import Kind
from memoryapp.core.text import terms
from memoryapp.core.transcripts import MEMORY_MARKER, TYPED, Outcome, Role, Transcript, Turn
from workers.analyzers.tool_work.calls import is_edit
from workers.claims.claim import Claim, Quote

FEWEST_TERMS, SHORTEST_ANSWER, MOST_FILES = 3, 200, 3
FILE = re.compile(r"^(?:\w*(?:path|file)\w*:|\*\*\* \w+ File:) (?:.*[/\\])?([\w.-]{4,40})$", re.I | re.M)
OPENING = re.compile(r"\S.{2,}?\S")  # an entry needs a quote, and even a whole word might give a rejected claim away


def record(transcript: Transcript, first_unread: int, claims: Sequence[Claim] = ()) -> Claim | None:
    """Returns the record of the unread turns, unless they hold nothing that anyone would search for."""
    turns = {n: turn for n, turn in enumerate(transcript.turns) if n >= first_unread and MEMORY_MARKER not in turn.text}
    said = {n: turn.text for n, turn in turns.items() if turn.role in (Role.HUMAN, Role.DOCUMENT)}
    answers = {n: turn.text for n, turn in turns.items() if turn.role == Role.AGENT}
    is_prompted = any(turn.role in (*TYPED, Role.TOOL_CALL) for turn in transcript.turns)
    is_answered = is_prompted and (transcript.outcome or sum(map(len, answers.values())) >= SHORTEST_ANSWER)
    is_told = any(len(terms(text[:500])) >= FEWEST_TERMS for text in said.values()) or (said and claims)
    opening = next((Quote(n, word[0]) for n, text in (said | answers).items() if (word := OPENING.search(text))), None)
    files = _edited(turns)
    if not files and not (opening and (is_told or is_answered)):
        return None
    quotes = tuple(filter(None, (opening, *files[:MOST_FILES])))
    # A record is approved apart from the claims, so its title must not retell one, nor one of an earlier night.
    words = set(terms(transcript.title))
    is_retold = any(2 * len(words.intersection(terms(claim.text))) >= len(words) for claim in claims)
    title = "" if first_unread or is_retold else transcript.title
    first = turns[quotes[0].turn]
    text = "Notes" if first.role == Role.DOCUMENT else "Session"
    text += f" of {at.date()}" if (at := first.at or transcript.first_date) else ""
    text += f": {title.replace('`', '', title.count('`') % 2).rstrip('.')}." if title else "."
    if names := ", ".join(f"`{quote.text}`" for quote in files[:MOST_FILES]):
        text += f" Edited {names}{' and more' if files[MOST_FILES:] else ''}."
    return Claim(Kind.SESSION, text + " It failed." * (transcript.outcome == Outcome.FAILURE), quotes, title)


def _edited(turns: dict[int, Turn]) -> list[Quote]:
    """Returns the names of the files, those that were edited most often first."""
    failed = {turn.call_id for turn in turns.values() if turn.is_error and turn.call_id}
    edits = {n: turn.text for n, turn in turns.items() if is_edit(turn) and turn.call_id not in failed}
    named = [(name, n) for n, text in edits.items() for name in FILE.findall(text)]
    last = dict(named)
    return [Quote(last[name], name) for name, _ in Counter(name for name, _ in named).most_common()]
