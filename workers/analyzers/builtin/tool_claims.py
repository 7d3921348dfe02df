"""What one session's tool work teaches."""

import re
from dataclasses import replace

from memoryapp.core.transcripts import Outcome, Transcript
from workers.analyzers.tool_work.facts import conclusions, settings, values_set
from workers.analyzers.tool_work.procedures import procedures
from workers.analyzers.tool_work.session import Session
from workers.claims.claim import Claim
from workers.claims.verifier import Verifier

BOLD = re.compile(r"(`[^`]*`)|\*\*")  # in code, two stars are a pattern


def tool_claims(transcript: Transcript, session: Session) -> list[Claim]:
    if transcript.outcome == Outcome.FAILURE:
        return []  # nothing in it is known to have worked, whatever its exit code was
    found = list(procedures(session))
    # In coding, output and talk are of the code in hand, which the repository remembers better.
    for claim in () if session.is_coding else (*values_set(session), *conclusions(session), *settings(session)):
        quoted = " ".join(quote.text for other in found for quote in other.quotes)
        if claim.hints.is_carried_out or claim.quotes[0].text[:80] not in quoted:
            found.append(claim)
    unfit = [dropped.claim for dropped in Verifier(transcript, 0, None).dropped(found)]
    return [replace(claim, text=BOLD.sub(r"\1", claim.text)) for claim in found if claim not in unfit]
