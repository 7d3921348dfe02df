"""Writes a whole repository in one pass. An erasure waits for this, so the wiki is not loaded for each branch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from memoryapp.access.seal_checks import as_sealed
from memoryapp.models import Store, Version
from memoryapp.rows.revisions import with_states
from memoryapp.rows.version_commits import replay
from memoryapp.wiki.render import Wiki
from memoryapp.wiki.repository import MAIN, Commit, Repository
from reviewapp.changes.branches import commits_onto
from reviewapp.models import Dream
from reviewapp.repository.fingerprints import Fingerprints

COMMITTED = ("dream", "op", "target", "kind", "page", "page_name", "page_description", "proposed_at")


def write_all(
    store: Store, repository: Repository | Fingerprints, versions: Sequence[Version], dreams: Sequence[Dream]
) -> None:
    """Notes its commit on each version, and on each dream whose base is among them."""
    leaving = defaultdict(list)
    for dream in dreams:
        leaving[dream.base_version or 1].append(dream)
    marks: list[tuple[Version | Dream, int]] = []

    def runs() -> Iterator[tuple[str, int, Iterable[Commit]]]:
        written = 0
        rows = store.versions.filter(number__range=(versions[0].number, versions[-1].number)).order_by("number")
        for version, (commit, wiki) in zip(versions, replay(store, list(rows), as_sealed), strict=True):
            yield MAIN, 0, [commit]
            written = base = written + 1
            marks.append((version, base))
            for dream in leaving[version.number]:
                commits = _branch(dream, wiki)
                yield dream.branch, base, commits
                written += len(commits)
                marks.append((dream, written if commits else base))

    shas = repository.fill(runs())
    for row, mark in marks:
        row.commit = shas[mark - 1]


def _branch(dream: Dream, wiki: Wiki) -> list[Commit]:
    """Leaves the wiki as it was."""
    entries, pages = dict(wiki.entries), dict(wiki.pages)
    commits = list(commits_onto(wiki, dream, with_states(dream.changes.order_by("pk").only(*COMMITTED))))
    changed = [entry for pk, entry in entries.items() if wiki.entries.get(pk) is not entry]
    revised = {path: pages.get(path) for path in {*pages, *wiki.pages} if pages.get(path) is not wiki.pages.get(path)}
    wiki.put([], changed, wiki.entries.keys() - entries.keys(), revised)
    return commits
