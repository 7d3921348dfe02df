"""Pauses a dream when nothing more can be asked tonight. Its jobs wait, and the next dream takes them over."""

from collections.abc import Iterator
from contextlib import contextmanager

from memoryapp.db.jobs import Lease


class Paused(Exception):
    """Passes through a dream's job, which has neither failed nor ended. The argument is the reason."""


@contextmanager
def pausing(lease: Lease) -> Iterator[None]:
    try:
        yield
    except Paused as reason:
        lease.set_aside(str(reason))
