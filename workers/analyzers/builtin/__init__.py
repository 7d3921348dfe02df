"""The analyzer that needs no key. It reads a transcript's structure, and its sentences with a small classifier."""

from memoryapp.core.transcripts import Outcome, Transcript
from workers.analyzers.builtin.adjustments import adjusted
from workers.analyzers.builtin.buried import buried
from workers.analyzers.builtin.classifier import fitting_embedder
from workers.analyzers.builtin.procedures import bundled, procedures
from workers.analyzers.builtin.record import record
from workers.analyzers.builtin.runs import runs
from workers.analyzers.builtin.statements import statements
from workers.claims.claim import Claim


def method() -> str:
    """Which classifier runs: "embeddings", or "lexical" without the embedding model that it was trained over."""
    return "embeddings" if fitting_embedder() else "lexical"


def analyze(transcript: Transcript, first_unread: int) -> list[Claim]:
    ran = list(runs(transcript.turns))
    has_failed = transcript.outcome == Outcome.FAILURE
    found, told = adjusted(transcript, [] if has_failed else ran, list(statements(transcript, ran)))
    found += procedures(transcript, [run for run in ran if run not in told])
    if not has_failed:
        found += buried(transcript, ran, found)
    unread: dict[tuple[str, str], Claim] = {}
    for claim in bundled(found):
        last = max(quote.turn for quote in claim.quotes)
        if last >= first_unread:
            unread.setdefault((transcript.turns[last].speaker, claim.text.casefold()), claim)
    # The summary avoids the claims of earlier turns too: a reviewer may have rejected them.
    summary = record(transcript, first_unread, found)
    return [*unread.values(), *([summary] if summary else [])]
