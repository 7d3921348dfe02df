"""For sources whose turns are claims already: an agent's suggestion, or a memory folder that was imported."""

import re

from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import Transcript, Turn
from workers.claims.claim import Claim, Quote

# What a heading or a page's name says of the lines under it.
HEADINGS = {
    Kind.READING_STYLE: r"reading|answer style",
    Kind.TRUSTED_SOURCE: r"trusted|^sources$",
    Kind.QUESTION_PATTERN: r"recurring|question",
    Kind.PREFERENCE: r"prefer|habit|convention|style|rules?\b",
    Kind.DECISION: r"decision",
    Kind.LESSON: r"lesson|gotcha|pitfall|troubleshoot",
    Kind.PROCEDURE: r"procedure|how to|runbook|skill|commands?\b",
}


def analyze(transcript: Transcript, first_unread: int) -> list[Claim]:
    return [_claim(number, turn, transcript) for number, turn in enumerate(transcript.turns) if number >= first_unread]


def _claim(number: int, turn: Turn, transcript: Transcript) -> Claim:
    """`turn.tool` holds the kind that an agent named, or the heading above an imported line."""
    quotes = (Quote(number, turn.text),)
    if turn.tool in set(Kind) - {Kind.SESSION}:
        return Claim(Kind(turn.tool), turn.text, quotes, subject=transcript.title)
    named = (
        kind for name in (turn.tool, transcript.title) for kind in HEADINGS if re.search(HEADINGS[kind], name, re.I)
    )
    return Claim(next(named, Kind.FACT), turn.text, quotes, subject=turn.tool or transcript.title)
