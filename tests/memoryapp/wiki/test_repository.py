import re
import shutil
import subprocess

import pytest

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.editing.by_hand import add_entries
from reviewapp.auditing.verification import verify_store
from reviewapp.changes.branches import steps
from reviewapp.changes.diffs import diff_rows
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve, reject
from tests.support.helpers import OTHER_RULE, RULE, git, session, tree


def test_main_starts_from_one_empty_version(store):
    project(store)
    assert (git(store.repository, "log", "--format=%s", "HEAD"), tree(store.repository)) == ("Version 1", {})


def test_a_dream_is_a_branch_with_one_commit_a_change(store, dream_over):
    dream_over(session(RULE, OTHER_RULE))
    dream_over(session("Never commit generated files.", id="s2"))
    for number, dream in enumerate(store.dreams.order_by("pk"), 1):
        assert re.fullmatch(rf"dream/\d{{4}}-\d\d-\d\d-{number}", dream.branch)
        log = git(
            store.repository, "log", "--reverse", "--format=%(trailers:key=Change,valueonly)", f"main..{dream.branch}"
        )
        assert log.split() == [str(change.pk) for change in dream.changes.order_by("pk")]
    assert tree(store.repository) == {}
    assert "linter" not in git(store.repository, "log", "--all")


def test_exactly_the_approved_changes_reach_main(store, dream_over, user_with):
    first, second = dream_over(session(RULE, OTHER_RULE, project="atlas"))
    reject(store, [first.pk], actor=OPERATOR)
    approve(store, [second.pk], actor=Actor.of(user_with("reviewer", "rita")))
    project(store)
    files, source = tree(store.repository), store.sources.get().pk
    assert set(files) == {"_index.md", second.page}
    assert files[second.page].endswith(
        f"\n\n- {OTHER_RULE} (2026-03-01; project atlas; Ines; source {source} turn 2)\n"
    )
    assert f"[[{second.page.removesuffix('.md')}]]" in files["_index.md"]
    message = git(store.repository, "log", "-1", "--format=%B", "main")
    assert message == f"Version 2\n\nChange: {second.pk}\nSource: {source}\nApproved-by: rita"


def test_the_consoles_diff_is_the_one_in_git(store, dream_over):
    dream_over(session("Why is the build slow?", RULE, OTHER_RULE))
    dream = store.dreams.get()
    commits = git(store.repository, "rev-list", "--reverse", f"main..{dream.branch}").split()
    for commit, change in zip(commits, dream.changes.order_by("pk"), strict=True):
        [(_, _, edits)] = steps(dream, {change.pk})
        assert sorted(edits) == git(store.repository, "show", "--name-only", "--format=", commit).split()
        for path, texts in edits.items():
            shown = ["".join(words for words, _ in row.words) for row in diff_rows(*texts) if row.kind == "added"]
            patch = git(store.repository, "show", "--format=", commit, "--", path).split("\n@@", 1)[1]
            assert shown == [line[1:] for line in patch.splitlines() if line.startswith("+")]


def lose_objects(repository):
    shutil.rmtree(repository / "objects")
    (repository / "objects").mkdir()


DAMAGE = {
    "deleted": shutil.rmtree,
    "objects lost": lose_objects,
    "main moved": lambda path: git(path, "update-ref", "refs/heads/main", "main~1"),
    "branch deleted": lambda path: shutil.rmtree(path / "refs/heads/dream"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_is_found_and_the_same_commits_are_built_again(store, dream_over, damage):
    for number, rule in enumerate((RULE, OTHER_RULE)):
        [change] = dream_over(session(rule, id=f"s{number}"))
        approve(store, [change.pk], actor=OPERATOR)
    project(store)
    before = git(store.repository, "for-each-ref")
    damage(store.repository)
    assert {fault.check for fault in verify_store(store)} == {"git"}
    project(store)
    assert (git(store.repository, "for-each-ref"), verify_store(store)) == (before, [])


@pytest.mark.parametrize(
    ("true", "forged"),
    [
        (b"linter", b"LINTER"),
        (b"Version 2", b"Version 9"),
        (b"author Dreamdesk", b"author Eve"),
        (b"100644", b"100755"),
    ],
)
def test_a_rewritten_history_is_found(store, true, forged):
    for text in (RULE, OTHER_RULE):
        add_entries(store, [text], actor=OPERATOR, page="工具 och mål")
    project(store)
    assert verify_store(store) == []
    command = ["git", f"--git-dir={store.repository}"]
    history = subprocess.check_output([*command, "fast-export", "main"]).replace(true, forged, 1)
    subprocess.run([*command, "fast-import", "--quiet", "--force"], input=history, check=True)
    assert [fault.message for fault in verify_store(store)] == ["The branch main differs from the database."]


def test_a_file_swapped_under_its_hash_is_found(store):
    add_entries(store, [RULE], actor=OPERATOR)
    project(store)
    blobs = re.findall(r"blob (..)(\w+)", git(store.repository, "ls-tree", "-r", "main"))
    one, other = (store.repository.joinpath("objects", *name) for name in blobs)
    one.unlink()
    shutil.copy(other, one)
    [fault] = verify_store(store)
    assert "damaged" in fault.message


def test_a_stale_lock_does_not_stop_git(store, dream_over):
    [change] = dream_over(session(RULE))
    (store.repository / "refs/heads/main.lock").touch()
    approve(store, [change.pk], actor=OPERATOR)
    assert verify_store(store) == []  # waiting to be written is no drift
    project(store)
    assert RULE in tree(store.repository)[change.page]


def test_the_users_git_variables_do_not_reach_the_repository(store, dream_over, monkeypatch, tmp_path):
    with monkeypatch.context() as odd:
        odd.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "elsewhere"))
        odd.setenv("GIT_DEFAULT_HASH", "sha256")
        dream_over(session(RULE))
    assert len(git(store.repository, "rev-parse", "main")) == 40
    assert verify_store(store) == []
