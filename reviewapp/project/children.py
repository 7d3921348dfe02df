"""Child processes, never left behind: the worker and beat, started again if they die, and a dream's readers."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reviewapp.installation.environment import prefer_own_modules, python_command
from reviewapp.installation.tuning import start_quickly

logger = logging.getLogger(__name__)

ROLES = ("worker", "beat")
GRACE_SECONDS = 3


class Children:
    def __enter__(self) -> None:
        self._stopping = threading.Event()
        self._processes = {role: _start(role) for role in ROLES}
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._watcher.join()
        for process in self._processes.values():
            process.terminate()
        for process in self._processes.values():
            try:
                process.communicate(timeout=GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()  # its job is taken over at the next start
                process.wait()

    def _watch(self) -> None:
        while not self._stopping.wait(1):
            for role, process in self._processes.items():
                if process.poll() is not None:
                    logger.warning("The %s stopped with status %s, and is started again.", role, process.returncode)
                    process.communicate()
                    self._processes[role] = _start(role)


@contextmanager
def readers(dream_id: int, count: int) -> Iterator[None]:
    """Runs processes that help to read a dream's sources. A job that one leaves is the command's to do."""
    processes = [_spawn("reader", str(dream_id)) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def _start(role: str) -> subprocess.Popen[bytes]:
    return _spawn(f"celery-{role}")


def _spawn(*arguments: str) -> subprocess.Popen[bytes]:
    command = [*python_command(), "-m", __name__, *arguments]
    # The child inherits the mask, so Ctrl-C reaches only the parent, which stops it in good order.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _end_with_parent() -> None:
    """Exits when the parent's pipe closes, as it does even on `kill -9`."""
    os.read(0, 1)
    os._exit(0)


def _start_up() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from reviewapp.installation.home import prepare

    prepare(migrate=False)


def _run(role: str) -> None:
    _start_up()
    from django.conf import settings

    from workers.celery import run_beat, run_worker, tick

    if role == "celery-beat":
        tick.delay()  # beat itself would wait a whole interval first
        run_beat()
    else:
        run_worker(settings.CONFIG.worker_threads)


def _read(dream_id: int) -> None:
    start_quickly()
    _start_up()
    from django.db import Error

    from reviewapp.models import Dream
    from workers.helper_processes import read_along

    with suppress(Error, Dream.DoesNotExist):  # the command meets the same, and reports it
        read_along(Dream.objects.get(pk=dream_id))


if __name__ == "__main__":
    prefer_own_modules()
    if sys.argv[1] == "reader":
        _read(int(sys.argv[2]))
    else:
        _run(sys.argv[1])
