"""Short ways to get the claims of tool work."""

from memoryapp.core.transcripts import Transcript
from workers.analyzers.builtin.tool_claims import tool_claims
from workers.analyzers.tool_work.session import Session


def claims(*turns, format="native", **fields):
    transcript = Transcript(format, list(turns), **fields)
    return tool_claims(transcript, Session(transcript))


def texts(*turns, **fields):
    return [claim.text for claim in claims(*turns, **fields)]
