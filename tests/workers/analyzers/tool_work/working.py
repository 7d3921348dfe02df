"""Short ways to write tool work, and to get its claims."""

from memoryapp.core.transcripts import Role, Transcript, Turn
from workers.analyzers.builtin.tool_claims import tool_claims
from workers.analyzers.tool_work.session import Session


def human(text):
    return Turn(Role.HUMAN, text, speaker="Noor")


def agent(text):
    return Turn(Role.AGENT, text)


def ran(command, output, is_error=False, tool="bash"):
    return [Turn(Role.TOOL_CALL, command, tool=tool), Turn(Role.TOOL_RESULT, output, tool=tool, is_error=is_error)]


def claims(*turns, format="native", **fields):
    transcript = Transcript(format, list(turns), **fields)
    return tool_claims(transcript, Session(transcript))


def texts(*turns, **fields):
    return [claim.text for claim in claims(*turns, **fields)]
