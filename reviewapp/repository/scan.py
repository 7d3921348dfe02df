"""Reads all the text in a store's repository for an erasure's scan, since Git's objects are compressed on disk."""

import re
import shutil
from collections.abc import Iterator
from io import BytesIO
from itertools import filterfalse

from memoryapp.db.locks import repository_lock
from memoryapp.db.scratch_folders import clear_abandoned
from memoryapp.erasure.elsewhere import file_texts
from memoryapp.models import Store
from memoryapp.wiki.repository import GitFailed, start_git

OBJECTS_AT_ONCE = 4000
# Lines of a commit that hold only a hash, a time or an id, in which any short number turns up.
BOOKKEEPING = re.compile(rb"(tree|parent|author|committer) .*|(Version|Change|Source|Dream):? \d+(: \w+ \w+)?")


def object_texts(store: Store) -> list[str]:
    """Each line and path once, of every object, whether or not a branch leads to it."""
    with repository_lock(store):
        # Trees repeat the same names thousands of times over, so those on a branch are read as its list of paths.
        named = dict(line.partition(b" ")[::2] for line in _git(store, "rev-list", "--objects", "--all").splitlines())
        listed = _git(store, "cat-file", "--batch-all-objects", "--unordered", "--batch-check").splitlines()
        unread = [sha for sha, kind, _ in map(bytes.split, listed) if kind != b"tree" or sha not in named]
        lines = set(named.values())
        for first in range(0, len(unread), OBJECTS_AT_ONCE):
            feed = b"\n".join(unread[first : first + OBJECTS_AT_ONCE])
            objects = BytesIO(_git(store, "cat-file", "--batch", "--buffer", feed=feed))
            while header := objects.readline().split():
                found = objects.read(int(header[2]) + 1).split(b"\n")
                lines.update(filterfalse(BOOKKEEPING.fullmatch, found) if header[1] == b"commit" else found)
    return [line.decode(errors="replace") for line in lines]


def clear_scratch(store: Store) -> None:
    clear_abandoned()
    with repository_lock(store):
        shutil.rmtree(store.scratch, ignore_errors=True)


def scratch_texts(store: Store) -> Iterator[str]:
    with repository_lock(store):
        yield from file_texts(store.scratch)


def _git(store: Store, *arguments: str, feed: bytes = b"") -> bytes:
    process = start_git([f"--git-dir={store.repository}", *arguments])
    output, _ = process.communicate(feed)
    if process.returncode:
        raise GitFailed(f"git {arguments[0]} failed in {store.repository}.")
    return bytes(output)
