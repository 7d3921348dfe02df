"""A store's bare repository. The same commits always give the same SHAs."""

import errno
import fcntl
import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from memoryapp.core.errors import DreamdeskError
from memoryapp.wiki.render import Edits

MAIN = "main"
NEARLY_FULL = 2**20  # free bytes


class GitFailed(DreamdeskError):
    pass


@dataclass(frozen=True)
class Commit:
    subject: str  # never memory text
    trailers: Sequence[tuple[str, object]]
    at: datetime
    edits: Edits

    @property
    def signature(self) -> str:
        return f"Dreamdesk <dreamdesk@localhost> {int(self.at.timestamp())} +0000"

    @property
    def message(self) -> str:
        return f"{self.subject}\n\n" + "".join(f"{name}: {value}\n" for name, value in self.trailers)


@dataclass(frozen=True)
class Repository:
    path: Path

    def create(self) -> None:
        self.path.mkdir(parents=True)
        self._run("init", "--quiet", "--bare", "--template=")
        self._run("symbolic-ref", "HEAD", f"refs/heads/{MAIN}")

    def branches(self) -> dict[str, str]:
        listed = self._run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(objecttype)", "refs/heads")
        return {name: sha for name, sha, _ in map(str.split, listed.splitlines())}

    def append(self, branch: str, parent: str, commits: Iterable[Commit]) -> list[str]:
        """Points the branch at these commits on top of `parent`, if there is one, and returns their SHAs."""
        start = f"reset refs/heads/{branch}\n" + (f"from {parent}\n" if parent else "")
        # With --done, a writer that is killed half-way moves no branch.
        self._run("fast-import", "--quiet", "--done", "--force", feed=_stream([(start, branch, commits)]))
        return self._run("rev-list", "--reverse", f"refs/heads/{branch}", *([f"^{parent}"] if parent else [])).split()

    def fill(self, runs: Iterable[tuple[str, int, Iterable[Commit]]]) -> list[str]:
        """Writes runs of commits in one go, and returns the SHAs of all in order.

        Each run has its branch, and the number of the commit that the branch starts from: from 1, and 0 to go on.
        """
        marks = self.path / "marks"
        started = ((f"reset refs/heads/{name}\nfrom :{mark}\n" if mark else "", name, run) for name, mark, run in runs)
        self._run("fast-import", "--quiet", "--done", f"--export-marks={marks}", feed=_stream(started))
        shas = {int(mark[1:]): sha for mark, sha in map(str.split, marks.read_text().splitlines())}
        marks.unlink()
        return [shas[mark] for mark in sorted(shas)]

    def _run(self, *arguments: str, feed: Iterable[bytes] = ()) -> str:
        process = start_git([f"--git-dir={self.path}", *arguments])
        with suppress(AttributeError, OSError):  # where the pipe can be widened, Git and its feed work side by side
            fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, 2**20)
        try:
            with suppress(BrokenPipeError):  # Git has stopped; its own message follows
                process.stdin.writelines(feed)
        finally:
            output, errors = process.communicate()
            for report in self.path.glob("fast_import_crash_*"):  # holds memory text in the clear
                report.unlink()
        if process.returncode:
            if self.path.exists() and shutil.disk_usage(self.path).free < NEARLY_FULL:  # Git has many words for it
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))
            cause = (errors or output).decode(errors="replace").strip().partition("\n")[0]
            raise GitFailed(f"git {arguments[0]} failed in {self.path}: {cause}")
        return str(output.decode())


def start_git(arguments: list[str]) -> Any:
    from git import Git  # slow to load, and recall needs none

    # The user's own Git settings, such as hooks or another hash, must not shape the repository.
    # GitPython can only add to the environment, so `env` takes their variables away.
    unset = [part for name in os.environ if name.startswith("GIT_") for part in ("-u", name)]
    # Without the padding, glibc hands zlib's buffers back to the system after every object.
    tuned = ["MALLOC_TOP_PAD_=16777216", "git", "-c", "pack.compression=1"]
    isolated = ["env", *unset, f"GIT_CONFIG_GLOBAL={os.devnull}", "GIT_CONFIG_NOSYSTEM=1", *tuned]
    return Git("/").execute([*isolated, *arguments], as_process=True, istream=subprocess.PIPE)


def _stream(runs: Iterable[tuple[str, str, Iterable[Commit]]]) -> Iterable[bytes]:
    marks = count(1)
    for start, branch, commits in runs:
        yield start.encode()
        for commit in commits:
            yield f"commit refs/heads/{branch}\nmark :{next(marks)}\ncommitter {commit.signature}\n".encode()
            yield _data(commit.message)
            for path, (_, text) in commit.edits.items():
                yield f"M 100644 inline {path}\n".encode() + _data(text) if text else f"D {path}\n".encode()
    yield b"done\n"


def _data(text: str) -> bytes:
    content = text.encode()
    return b"data %d\n%b\n" % (len(content), content)
