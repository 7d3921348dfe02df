"""Runs the user's agent in an empty folder, with little of our environment, and leaves nothing of it behind."""

import json
import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from memoryapp.db.jobs import LeaseLost
from reviewapp.spending.providers import Provider, installed_programs
from workers.llm import wire
from workers.llm.wire import Answer, Ending

# What a program needs to start, to find its own sign-in and to get through a firewall. No key and no base URL.
INHERITED = {
    *("HOME", "PATH", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "DBUS_SESSION_BUS_ADDRESS", "VOLTA_HOME"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
}
INHERITED_PREFIXES = ("XDG_", "ASDF_", "MISE_")
# Its input names the process group that is running, and ends when we do, even by `kill -9`.
WATCHER = 'while read -r line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group"; rm -rf -- "$1"'
POLL_SECONDS, GRACE_SECONDS = 0.1, 2

# Set in a thread that Ctrl-C cannot reach, to an event that stands for it.
interruption: ContextVar[threading.Event | None] = ContextVar("interruption", default=None)

Event = dict[str, Any]


@dataclass(frozen=True)
class Enclosure:
    provider: Provider
    folder: Path  # private, for the files that the program is given and any that it writes
    _watcher: IO[bytes]

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, "utf-8", errors="replace")
        return self.folder / name

    @contextmanager
    def run(self, arguments: Sequence[str], variables: Mapping[str, str], text: str = "") -> Iterator[Iterator[Event]]:
        """Gives the program `text` to read, and yields its events. It ends with the block, and so do its children."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name.upper() in INHERITED or name.startswith(INHERITED_PREFIXES)
        }
        process = subprocess.Popen(
            [Path(installed_programs()[self.provider.name]).absolute(), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self.folder / "empty",
            # The second tells our own hooks to do nothing, should an administrator's settings run them.
            env={**inherited, "TMPDIR": str(self.folder / "tmp"), "DREAMDESK_DREAMING": "1", **variables},
            start_new_session=True,
        )
        assert process.stdin
        assert process.stdout
        try:
            self._watcher.write(b"%d\n" % process.pid)
            threading.Thread(target=_feed, args=(process.stdin, text), daemon=True).start()
            yield map(_event, _lines(process.stdout, self.provider.timeout_seconds))
        finally:
            _end(process)
            process.stdout.close()
            self._watcher.write(b"\n")


@contextmanager
def enclosure(provider: Provider, answer: Answer) -> Iterator[Enclosure]:
    """Makes the folder for one request. A time-out, or a program that cannot be started, ends up in `answer`."""
    folder = Path(tempfile.mkdtemp(prefix="dreamdesk-model-"))
    with subprocess.Popen(
        ["/bin/sh", "-c", WATCHER, "sh", folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        bufsize=0,
        start_new_session=True,
    ) as watcher:
        assert watcher.stdin
        try:
            for name in ("empty", "tmp"):
                (folder / name).mkdir()
            yield Enclosure(provider, folder, watcher.stdin)
        except TimeoutError:
            answer.ending = Ending.TIMED_OUT
        except OSError as error:
            answer.ending, answer.detail = Ending.BROKEN, error.strerror or ""


def _feed(stdin: IO[bytes], text: str) -> None:
    with suppress(OSError), stdin:  # a program that fails at once reads nothing
        stdin.write(text.encode(errors="replace"))


def _lines(output: IO[bytes], silence: float) -> Iterator[bytes]:
    started = heard = time.monotonic()
    unended = b""
    with selectors.DefaultSelector() as selector:
        selector.register(output, selectors.EVENT_READ)
        while True:
            if (interrupted := interruption.get()) and interrupted.is_set():
                raise LeaseLost  # the job is left as it stands, for the next dream to take over
            if time.monotonic() > min(heard + silence, started + silence * wire.TIMEOUTS_IN_ALL):
                raise TimeoutError
            if selector.select(POLL_SECONDS):
                if not (read := os.read(output.fileno(), 1 << 16)):
                    break
                heard = time.monotonic()
                *lines, unended = (unended + read).split(b"\n")
                yield from filter(bytes.strip, lines)
    if unended.strip():
        yield unended


def _event(line: bytes) -> Event:
    """Reads a line of JSON. Any other line is a complaint, and becomes an event of the type `stderr`."""
    text = line.decode(errors="replace").strip()
    with suppress(ValueError):
        if isinstance(event := json.loads(text), dict):
            return event
    return {"type": "stderr", "text": text}


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Ends the whole group, gently at first, since the program may be writing its settings or a renewed sign-in."""
    try:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(GRACE_SECONDS)
    finally:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
