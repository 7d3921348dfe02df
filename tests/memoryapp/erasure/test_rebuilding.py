from memoryapp.wiki.repository import Repository
from reviewapp.repository.projection import project
from tests.support.large_stores import build_store


def test_one_pass_gives_the_commits_that_writing_branch_by_branch_gives(store):
    project(store)
    build_store(store.name, entries=60, versions=8, pending=60, nights=3)
    project(store)
    written = Repository(store.repository).branches()
    project(store, rebuild=True)
    assert len(written) == 12
    assert Repository(store.repository).branches() == written
