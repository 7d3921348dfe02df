"""This installation's own handoff marker, which nobody else can write, and so the only one that may erase anything."""

from collections.abc import Iterable

from django.utils.crypto import salted_hmac

from memoryapp.core.handoff_marker import DIGITS, OPENING
from memoryapp.core.transcripts import Turn
from memoryapp.models import Source


def own_marker() -> str:
    return f"{OPENING}{salted_hmac('handoff', 'marker', algorithm='sha256').hexdigest()[:DIGITS]}]"


def may_hold_requests(source: Source, marked: Iterable[Turn]) -> bool:
    """Tells whether any of what is stored was said after this installation's requests were read.

    That happens where a session has several logs, and one without the marker came first.
    """
    for turn in marked:
        if own_marker() in turn.text:
            return source.turns.filter(at__gte=turn.at).exists() if turn.at else bool(turn.thread)
    return False
