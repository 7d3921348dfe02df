from datetime import UTC

from workers.claims.verifier import Verifier


def verify(claims, transcript, first_unread):
    """Returns the findings, and the reason for each claim that was dropped."""
    findings, dropped = Verifier(transcript, first_unread, UTC).sift(claims)
    return findings, [str(drop.reason) for drop in dropped]
