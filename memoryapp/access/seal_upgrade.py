"""Compares a store from before there were seals with Git, the only other record of what was approved."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from memoryapp.access.audit_chain import Detail
from memoryapp.core.entry_state import EntryState
from memoryapp.models import EntryRevision, Erasure, PageRevision, Store
from memoryapp.rows.version_commits import replay
from memoryapp.wiki.repository import MAIN, start_git

LOG = ("log", "--raw", "--no-abbrev", "--no-renames", "--root", "--format=%x00%H%n%B%x01")


class Kept(NamedTuple):
    """A version as Git has it."""

    sha: str
    trailers: list[str]
    blobs: dict[str, str]  # of the files that it changed, by path


def differences_from_git(store: Store) -> Iterator[dict[str, Detail]]:
    """Yields the details of an event for each revision that Git has otherwise, or else for its page or version."""
    kept, seen = _history(store), set[str]()
    versions = list(store.versions.filter(number__range=(min(kept), max(kept))).order_by("number")) if kept else []
    commits = replay(store, versions, as_of_0_4=True)
    for version in versions:
        number, theirs = version.number, kept.get(version.number, Kept("", [], {}))
        whole: dict[str, Detail] = {"kind": "version", "row": version.pk, "version": number}
        try:
            commit, wiki = next(commits)
        except (LookupError, TypeError, ValueError):  # a row can no longer be read
            yield whole
            return
        ours = {path: _blob(text) for path, (_, text) in commit.edits.items()}
        paths = {path for path, _ in ours.items() ^ theirs.blobs.items()}
        files = wiki.files(page for page in wiki.pages if _stem(page) in map(_stem, paths)) if paths else {}
        files |= {path: text for path, (_, text) in commit.edits.items()}
        here = {line for path in paths for line in files.get(path, "").splitlines()}
        there = {line for path in paths for line in _git(store, "show", f"{theirs.sha}:{path}").splitlines()}
        found: list[dict[str, Detail]] = []
        if new := (here ^ there) - seen:  # a later version of the page repeats the difference
            seen |= new
            nearby = (entry for entry in wiki.entries.values() if _stem(entry.page) in map(_stem, paths))
            altered = [entry.id for entry in nearby if _is_among(entry, new & here)]
            rows = EntryRevision.objects.at(number).filter(entry__in=altered).values_list("pk", "entry")
            pages = PageRevision.objects.at(number).filter(store=store, path__in=paths)
            found = [{"kind": "revision", "row": pk, "entry": entry} for pk, entry in rows]
            found = found or [{"kind": "page", "row": page.pk, "version": number} for page in pages] or [whole]
        if [f"{name}: {value}" for name, value in commit.trailers] != theirs.trailers and whole not in found:
            found.append(whole)
        yield from found


def _history(store: Store) -> dict[int, Kept]:
    """Returns main by version. It is empty with no repository, as after a restore, or one that an erasure outdated."""
    tip = store.versions.exclude(commit="").order_by("number").values_list("commit", flat=True).last()
    if not tip and store.erasures.filter(state__in=Erasure.UNFINISHED).exists():
        return {}
    kept = {}
    for record in _git(store, *LOG, "--end-of-options", tip or MAIN, "--").split("\0")[1:]:
        message, _, changes = record.partition("\1")
        if found := re.fullmatch(r"(\w+)\nVersion (\d+)\n\n(.*)", message, re.DOTALL):
            blobs = {path: sha for sha, path in re.findall(r" (\w+) \w\t(.+)", changes)}
            kept[int(found[2])] = Kept(found[1], found[3].splitlines(), blobs)
    return kept


def _git(store: Store, *arguments: str) -> str:
    """Returns nothing for what Git lacks. A damaged repository is for `verify` to report."""
    process = start_git([f"--git-dir={store.repository}", "-c", "core.quotePath=false", *arguments])
    return str(process.communicate()[0].decode(errors="replace"))


def _blob(text: str) -> str:
    content = text.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() if text else "0" * 40


def _stem(path: str) -> str:
    """Returns what the files of one long page have in common."""
    return str(PurePosixPath(path).with_suffix("").with_suffix(""))


def _is_among(entry: EntryState, lines: set[str]) -> bool:
    text, *episodes = (" ".join(words.split()) for words in (entry.text, *entry.episodes))
    starts = (f"- {text} (", f"- {entry.status.upper()}: {text} (")
    return any(line.startswith(starts) for line in lines) or any(f"  - {episode}" in lines for episode in episodes)
