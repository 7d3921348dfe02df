"""The analyzer that needs no key. It reads people's sentences with a small classifier, and tool calls by their form."""

from memoryapp.core.transcripts import Transcript
from memoryapp.search.embeddings import english_embedder
from workers.analyzers.builtin.record import record
from workers.analyzers.builtin.statements import statements
from workers.analyzers.builtin.tool_claims import tool_claims
from workers.claims.claim import Claim


def method() -> str:
    """Names the classifier that runs: "embeddings", or "lexical" without the model that it was trained over."""
    return "embeddings" if english_embedder() else "lexical"


def analyze(transcript: Transcript, first_unread: int) -> list[Claim]:
    found = sorted([*statements(transcript), *tool_claims(transcript)], key=lambda claim: claim.hints.is_doubtful)
    unread: dict[tuple[str, str], Claim] = {}
    for claim in found:
        last = max(quote.turn for quote in claim.quotes)
        if last >= first_unread:
            unread.setdefault((transcript.turns[last].speaker, claim.text.casefold()), claim)
    # The record avoids the claims of earlier turns too: a reviewer may have rejected them.
    session = record(transcript, first_unread, [claim for claim in found if not claim.hints.is_doubtful])
    return [*unread.values(), *([session] if session else [])]
