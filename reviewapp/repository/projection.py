"""Keeps a store's repository in step with the database. Whatever is wrong with one, a fresh one mends it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from memoryapp.access.seal_checks import as_sealed
from memoryapp.access.seals import seal_older_rows
from memoryapp.db.compaction import empty_write_ahead_log
from memoryapp.db.locks import repository_lock
from memoryapp.models import Store, Version
from memoryapp.rows.version_commits import main_commits, root_commit
from memoryapp.serving.export import refresh
from memoryapp.wiki.repository import MAIN, GitFailed, Repository
from reviewapp.changes.branches import branch_commits
from reviewapp.models import Dream
from reviewapp.repository.fingerprints import Fingerprints, of_branches
from reviewapp.repository.rebuilding import write_all


class Projection:
    """The versions and dreams that belong in Git, each with its commit as far as that is known."""

    def __init__(self, store: Store) -> None:
        self.store = store
        # Dreams first, so that each one's base is among the versions.
        self.dreams = list(store.dreams.filter(is_pruned=False).exclude(base_version=None).order_by("pk"))
        self.versions = list(
            store.versions.filter(is_pruned=False).order_by("number").only("store", "number", "commit")
        )

    def branches(self) -> dict[str, str]:
        tips = [(MAIN, version.commit) for version in self.versions]  # the last one stays
        tips += [(dream.branch, dream.commit) for dream in self.dreams]
        return {branch: commit for branch, commit in tips if commit}

    def forget_commits(self) -> None:
        rows: list[Version | Dream] = [*self.versions, *self.dreams]
        for row in rows:
            row.commit = ""

    def write(self, repository: Repository | Fingerprints) -> tuple[list[Version], list[Dream]]:
        """Writes and returns those that have no commit yet."""
        versions = [version for version in self.versions if not version.commit]
        dreams = [dream for dream in self.dreams if not dream.commit]
        if versions == self.versions:
            write_all(self.store, repository, versions, dreams)
        elif versions:
            span = self.store.versions.filter(number__range=(versions[0].number, versions[-1].number))
            commits = main_commits(self.store, list(span.order_by("number")), as_sealed)
            shas = repository.append(MAIN, self.branches().get(MAIN, ""), commits)
            for version, sha in zip(versions, shas, strict=True):
                version.commit = sha
        bases = {version.number: version.commit for version in self.versions}
        for dream in [dream for dream in dreams if not dream.commit]:
            number = dream.base_version or 1
            # Its changes are still undecided, and their diffs are against a version that has left main.
            if not (base := bases.get(number)):
                [base] = repository.append(dream.branch, "", [root_commit(self.store, number, as_sealed)])
            dream.commit = [base, *repository.append(dream.branch, base, branch_commits(dream, as_sealed))][-1]
        return versions, dreams


def project(store: Store, *, rebuild: bool = False) -> None:
    seal_older_rows(store)  # after an interrupted upgrade, Git must be compared before it is written
    _write(store, rebuild)
    refresh(store)  # the folders that follow main


def _write(store: Store, rebuild: bool) -> None:
    with repository_lock(store):
        repository, projection = Repository(store.repository), Projection(store)
        try:
            if not rebuild and _is_in_step(repository, projection):
                _remember(*projection.write(repository))
                return
        except GitFailed:
            pass  # a stale lock or a damaged object; building afresh reports what is more than that
        was_rewritten = store.repository.exists() and not projection.versions[0].commit
        with _scratch(store) as fresh:
            projection.forget_commits()
            written = projection.write(fresh)
            if store.repository.exists():
                store.repository.rename(fresh.path.with_name("retired"))
            fresh.path.rename(store.repository)
        if was_rewritten:
            empty_write_ahead_log()  # before the commits are remembered, so that a failure is tried again
        _remember(*written)


def drift(store: Store) -> Iterator[str]:
    """How the repository differs from one built afresh. What only waits to be written is no drift."""
    with repository_lock(store):
        repository, projection = Repository(store.repository), Projection(store)
        if not projection.versions[0].commit:
            if store.repository.exists():
                yield "The repository has not been built afresh since text was removed from its history."
            return
        try:
            actual = of_branches(repository)
        except GitFailed as error:
            yield f"The repository is missing or damaged ({error})."
            return
        recorded, written = projection.branches(), sum(bool(version.commit) for version in projection.versions)
        unsettled = {
            dream.branch for dream in projection.dreams if not dream.commit or dream.state == Dream.State.RUNNING
        }
        projection.forget_commits()
        projection.write(Fingerprints())  # which the rows now hold in place of commits, and never save
        acceptable = {name: {fingerprint} for name, fingerprint in projection.branches().items()}
        acceptable[MAIN] = {version.commit for version in projection.versions[written - 1 :]}
        for name in sorted({*actual, *recorded} - unsettled):
            if name not in acceptable:
                yield f"The branch {name} was not made by Dreamdesk."
            elif actual.get(name) not in acceptable[name]:
                yield f"The branch {name} {'differs from the database' if name in actual else 'is missing'}."


def _is_in_step(repository: Repository, projection: Projection) -> bool:
    recorded = projection.branches()
    return MAIN in recorded and recorded.items() <= repository.branches().items()


@transaction.atomic
def _remember(versions: list[Version], dreams: list[Dream]) -> None:
    with connection.cursor() as cursor:  # bulk_update takes twenty times as long
        statement = f'UPDATE {Version._meta.db_table} SET "commit" = %s WHERE id = %s'
        cursor.executemany(statement, [(version.commit, version.pk) for version in versions])
    for dream in dreams:  # one that has published more meanwhile is written again next time
        Dream.objects.filter(pk=dream.pk, batches_published=dream.batches_published).update(commit=dream.commit)


@contextmanager
def _scratch(store: Store) -> Iterator[Repository]:
    # One fixed place a store, so that the next use clears what a crash left there.
    folder = store.scratch
    shutil.rmtree(folder, ignore_errors=True)
    try:
        fresh = Repository(folder / "fresh")
        fresh.create()
        yield fresh
    finally:
        shutil.rmtree(folder, ignore_errors=True)
