import shutil

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import DreamdeskError
from memoryapp.serving.export import adopt_pages, export, rewrite_all
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve_all
from tests.support.helpers import OTHER_RULE, RULE, session, tree, write
from tests.support.proposals import remember


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def exported(store, dream_over, tmp_path):
    dream_over(session("Why is the build slow?", RULE))
    approve_all(store, actor=OPERATOR)
    export(store, tmp_path / "out", actor=OPERATOR)
    return tmp_path / "out"


def test_it_is_main_as_read_only_files(store, exported):
    project(store)
    assert contents(exported) == tree(store.repository) != {}
    assert {path.stat().st_mode & 0o222 for path in exported.rglob("*.md")} == {0}


def test_a_repeat_replaces_it_whole(store, exported, dream_over, hand_in):
    hand_in(session("Why is the build slow?", RULE, incognito=True))
    dream_over(session(OTHER_RULE, id="s2"))
    approve_all(store, actor=OPERATOR)
    export(store, exported, actor=OPERATOR)
    project(store)
    assert contents(exported) == tree(store.repository)
    assert RULE not in str(contents(exported))
    assert not list(exported.parent.glob(".out*"))


@pytest.mark.parametrize("name", ["mine.txt", "notes/mine.md", "_index.md"])
def test_a_folder_with_anything_else_is_refused_untouched(store, exported, name):
    (exported / name).unlink(missing_ok=True)
    write(exported / name, "mine")
    before = contents(exported)
    with pytest.raises(DreamdeskError, match=f"holds {name}"):
        export(store, exported, actor=OPERATOR)
    assert contents(exported) == before


def test_another_stores_export_is_not_replaced(exported):
    with pytest.raises(DreamdeskError, match="did not write"):
        export(ensure_store("other"), exported, actor=OPERATOR)


def test_a_folder_keeps_its_mode_and_is_not_replaced_from_inside(store, exported, monkeypatch):
    exported.chmod(0o750)
    export(store, exported, actor=OPERATOR)
    assert [path.stat().st_mode & 0o777 for path in (exported, exported / "notes")] == [0o750, 0o755]
    monkeypatch.chdir(exported / "notes")
    with pytest.raises(DreamdeskError, match="from inside"):
        export(store, exported, actor=OPERATOR)


def other_store(*texts):
    other = ensure_store("other")
    for text in texts:
        remember(other, text)
    return other


@pytest.mark.parametrize("texts", [[], [OTHER_RULE]])
def test_a_deleted_folder_that_another_store_has_taken_is_left_to_it(store, exported, texts):
    shutil.rmtree(exported)
    theirs = export(other_store(*texts), exported, actor=OPERATOR)
    rewrite_all(store)
    assert sorted(path.relative_to(exported).as_posix() for path in exported.rglob("*.md")) == theirs


def test_a_restore_adopts_no_page_of_a_store_that_is_exported_within(store, exported):
    export(other_store(OTHER_RULE), exported / "other", actor=OPERATOR)
    adopt_pages(store)
    rewrite_all(store)
    assert (exported / "other" / "_index.md").exists()
