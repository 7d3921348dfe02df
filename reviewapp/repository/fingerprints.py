"""Compares a repository with the commits that it should have, without writing those.

A commit's SHA needs the hash of each folder that it changes, whole, so their cost grows with the square of a store.
A fingerprint covers as much by the parent's fingerprint, the time and message, and just the files that change.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from memoryapp.wiki.repository import Commit, GitFailed, Repository, start_git

# This also checks each file's text against its hash.
EXPORT = ("--no-replace-objects", "-c", "core.quotePath=false", "fast-export", "--branches", "--show-original-ids")


@dataclass
class Content:
    parents: list[str] = field(default_factory=list)  # their fingerprints
    about: list[str] = field(default_factory=list)  # the author, the committer and the message's hash
    files: dict[str, str] = field(default_factory=dict)  # by path, the mode and the text's hash; empty if deleted

    @property
    def fingerprint(self) -> str:
        return _hash(repr((self.parents, self.about, sorted(self.files.items()))).encode())


class Fingerprints:
    """Takes commits as a `Repository` does, and returns their fingerprints in place of SHAs."""

    def append(self, branch: str, parent: str, commits: Iterable[Commit]) -> list[str]:
        made = []
        for commit in commits:
            about = [commit.signature, commit.signature, _hash(commit.message.encode())]
            files = {path: text and f"100644 {_hash(text.encode())}" for path, (_, text) in commit.edits.items()}
            made.append(parent := Content([parent] if parent else [], about, files).fingerprint)
        return made

    def fill(self, runs: Iterable[tuple[str, int, Iterable[Commit]]]) -> list[str]:
        made: list[str] = []
        last: dict[str, int] = {}  # the number of each branch's last commit
        for branch, mark, commits in runs:
            start = mark or last.get(branch)
            made += self.append(branch, made[start - 1] if start else "", commits)
            last[branch] = len(made)
        return made


def of_branches(repository: Repository) -> dict[str, str]:
    """Returns the fingerprint of each branch as Git has it."""
    process = start_git([f"--git-dir={repository.path}", *EXPORT])
    marked: dict[str, Content] = {}  # a file's text is the `about` of its mark
    by_sha: dict[str, Content] = {}
    current = Content()
    for line in process.stdout:
        word, _, rest = line.decode(errors="replace").removesuffix("\n").partition(" ")
        if word in ("blob", "commit", "reset"):
            current = Content()
        elif word == "mark":
            marked[rest] = current
        elif word == "original-oid":
            by_sha[rest] = current
        elif word in ("author", "committer", "data"):
            current.about.append(_hash(process.stdout.read(int(rest))) if word == "data" else rest)
        elif word in ("from", "merge"):
            current.parents.append(marked.get(rest, Content()).fingerprint)
        elif word == "M":
            mode, mark, path = rest.split(" ", 2)
            current.files[path] = " ".join([mode, *marked.get(mark, Content()).about])
        elif word == "D":
            current.files[rest] = ""
    _, errors = process.communicate()
    if process.returncode:
        raise GitFailed(errors.decode(errors="replace").strip().partition("\n")[0])
    return {name: by_sha.get(sha, Content()).fingerprint for name, sha in repository.branches().items()}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
