"""Knowing a session that read or answered a dream's requests, by the marker that `prompts` and `answer` print.

Such a session holds other sessions' words, which must not come back as its own. The marker carries a keyed hash, so
neither a mention of the commands nor this file has one, and nobody can plant one that erases a stored session.
"""

import re
from collections.abc import Iterable

from django.utils.crypto import salted_hmac

from memoryapp.core.transcripts import Role, Transcript

OPENING, DIGITS = "[dreamdesk:handoff:", 24
ANY_MARKER = re.compile(rf"{re.escape(OPENING)}[0-9a-f]{{{DIGITS}}}\]")


def own_marker() -> str:
    """Returns this installation's marker."""
    return f"{OPENING}{salted_hmac('handoff', 'marker', algorithm='sha256').hexdigest()[:DIGITS]}]"


def markers_in(transcripts: Iterable[Transcript]) -> set[str]:
    """Finds any installation's markers, also in turns that were taken back. One in a fetched page says nothing."""
    turns = (turn for transcript in transcripts for turn in (*transcript.turns, *transcript.rewound))
    marked = (turn.text for turn in turns if OPENING in turn.text and turn.role != Role.OUTSIDE)
    return {marker for text in marked for marker in ANY_MARKER.findall(text)}
