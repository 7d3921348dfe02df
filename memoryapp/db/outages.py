"""Waiting out a full disk, or a database that is away."""

import logging
import time
from collections.abc import Callable

from django.db import connection

from memoryapp.core.errors import describe, outage

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5


def outlast(write: Callable[[], object], seconds: float, waiting: str = "") -> None:
    """Tries the write until it goes through, or the time is up. `waiting` is logged once, with the cause."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            write()
            return
        except Exception as error:
            if not outage(error) or connection.in_atomic_block or time.monotonic() > deadline:
                raise
            if waiting:
                logger.warning("%s %s", waiting, describe(error))
                waiting = ""
        connection.close()  # Django does not replace a broken one by itself
        time.sleep(POLL_SECONDS)
