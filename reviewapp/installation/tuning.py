"""Tunes the garbage collector for a short command or for a server."""

import atexit
import gc
import os


def serve_steadily() -> None:
    """Makes a loaded server's collections many and short, since a long one falls on a single request."""
    gc.freeze()
    gc.set_threshold(5000, 20, 20)


def start_quickly() -> None:
    """Collects seldom, and not at the exit, since loading makes many objects and little garbage."""
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the others would only spin
