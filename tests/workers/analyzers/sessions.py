"""Short ways to write a transcript, and to analyze it as a dream would."""

from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import Role, Transcript, Turn
from workers.analyzers.builtin import analyze
from workers.claims.verifier import Verifier


def human(text):
    return Turn(Role.HUMAN, text, speaker="Noor")


def agent(text):
    return Turn(Role.AGENT, text)


def ran(command, output, is_error=False, tool="bash"):
    return [Turn(Role.TOOL_CALL, command, tool=tool), Turn(Role.TOOL_RESULT, output, tool=tool, is_error=is_error)]


def analyzed(*turns, first_unread=0, **fields):
    transcript = Transcript("native", list(turns), **fields)
    found = analyze(transcript, first_unread)
    assert not (dropped := Verifier(transcript, first_unread, None).dropped(found)), dropped
    return found


def claims(*turns, **options):
    return [
        claim for claim in analyzed(*turns, **options) if claim.kind != Kind.SESSION and not claim.hints.is_doubtful
    ]


def texts(*turns, **options):
    return [claim.text for claim in claims(*turns, **options)]


def summary(*turns, **options):
    [found] = [claim for claim in analyzed(*turns, **options) if claim.kind == Kind.SESSION]
    return found
