"""The marker that `prompts` and `answer` print, by which a session that read a dream's requests is known.

Such a session holds other sessions' words, which must not come back as its own. The marker carries a keyed hash, so
neither a mention of the commands nor this file has one.
"""

import re

from memoryapp.core.transcripts import Role, Transcript, Turn

OPENING, DIGITS = "[dreamdesk:handoff:", 24
ANY_MARKER = re.compile(rf"{re.escape(OPENING)}[0-9a-f]{{{DIGITS}}}\]")


def marked_turns(transcript: Transcript) -> list[Turn]:
    """Finds the turns with any installation's marker, also those taken back. One in a fetched page says nothing."""
    likely = (turn for turn in (*transcript.turns, *transcript.rewound) if OPENING in turn.text)
    return [turn for turn in likely if turn.role != Role.OUTSIDE and ANY_MARKER.search(turn.text)]
