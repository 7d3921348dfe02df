"""The analyzer that needs no key. It reads people's sentences with a small classifier, and tool calls by their form."""

from memoryapp.core.transcripts import Transcript
from memoryapp.search.embeddings import english_embedder
from workers.analyzers.builtin.record import record
from workers.analyzers.builtin.statements import statements
from workers.analyzers.builtin.tool_claims import tool_claims
from workers.analyzers.tool_work.session import Session
from workers.claims.claim import Claim, Quote


def method() -> str:
    """Names the classifier that runs: "embeddings", or "lexical" without the model that it was trained over."""
    return "embeddings" if english_embedder() else "lexical"


def analyze(transcript: Transcript, first_unread: int) -> list[Claim]:
    work = Session(transcript)
    done, told = tool_claims(transcript, work), statements(transcript, work.is_coding)
    # A request that was carried out is kept as the value that it set, which the next value replaces.
    asked = [claim.quotes[0] for claim in done if claim.hints.is_carried_out]
    said = [claim for claim in told if not any(_meet(claim.quotes[0], quote) for quote in asked)]
    found = sorted([*said, *done], key=lambda claim: claim.hints.is_doubtful)
    unread: dict[tuple[str, str], Claim] = {}
    for claim in found:
        last = max(quote.turn for quote in claim.quotes)
        if last >= first_unread:
            unread.setdefault((transcript.turns[last].speaker, claim.text.casefold()), claim)
    # The record avoids the claims of earlier turns too: a reviewer may have rejected them.
    session = record(transcript, first_unread, [claim for claim in found if not claim.hints.is_doubtful])
    return [*unread.values(), *([session] if session else [])]


def _meet(first: Quote, second: Quote) -> bool:
    return first.turn == second.turn and (first.text in second.text or second.text in first.text)
