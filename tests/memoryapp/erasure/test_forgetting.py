from dataclasses import replace
from datetime import timedelta

import pytest
from django.db.models import F

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.entry_state import Page
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.editing.commit import commit_version
from memoryapp.erasure.forget import erase_overdue, forget, forgotten, restore
from memoryapp.erasure.receipts import Receipt
from memoryapp.recall import recall
from memoryapp.rows.revisions import list_entries
from reviewapp.auditing.verification import verify_store
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve_all
from reviewapp.review.rollback import roll_back
from tests.memoryapp.erasure.support import SECRET, claims, entry_with, everything, write_entry
from tests.support.helpers import OTHER_RULE, RULE, session, tree


def days_pass(store, days):
    store.versions.update(at=F("at") - timedelta(days=days), commit="")


def test_it_is_out_at_once_with_its_passages_and_stays_out(store, learn, dream_over, cli, tmp_path):
    learn(session(SECRET, RULE))
    cli("export", tmp_path / "out")
    before = store.version
    assert cli("forget", entry_with(store, "merger").id, "--json").json == {"version": before + 1}
    assert not any("Zanzibrook" in path.read_text() for path in (tmp_path / "out").rglob("*.md"))
    assert dream_over(session(SECRET, id="s2")) == []
    approve_all(store, actor=OPERATOR)
    roll_back(store, before, actor=OPERATOR)
    assert [entry.text for entry in claims(store, with_past=True)] == [RULE]
    assert "Zanzibrook" not in str([each.text for each in recall(store, "merger Zanzibrook notes", deep=True)])
    assert "Zanzibrook" not in str(tree(store.repository))


def test_its_mention_leaves_the_summary_and_returns_with_it(store, learn):
    learn(session(SECRET, RULE, "Please tidy up the changelog for me."))
    [summary] = [entry for entry in list_entries(store) if entry.kind == "session"]
    told = replace(summary, text="Asked to call the merger Zanzibrook in… Told to run the linter before that.")
    name = "The merger Zanzibrook"
    commit_version(store, actor=OPERATOR, entries=[told], revised_pages={told.page: Page(told.page, name, name)})
    first, second = entry_with(store, "merger").id, entry_with(store, "linter").id

    def page():
        project(store)
        return tree(store.repository)[told.page]

    whole = page()
    forget(store, [first], actor=OPERATOR)
    forget(store, [second], actor=OPERATOR)
    assert ("Zanzibrook" in page(), "linter" in page()) == (False, False)
    restore(store, first, actor=OPERATOR)
    assert ("Zanzibrook" in page(), "linter" in page()) == (True, False)
    restore(store, second, actor=OPERATOR)
    assert page() == whole
    assert not store.blocks.exists()


def test_it_can_be_restored_for_30_days_and_is_then_erased(store, learn, cli):
    learn(session(SECRET, RULE))
    first, second = entry_with(store, "merger").id, entry_with(store, "linter").id
    forget(store, [first, second], actor=OPERATOR)
    days_pass(store, 29)
    erase_overdue(store)
    assert {each["id"] for each in cli("forgotten", "--json").json} == {first, second}
    assert cli("forgotten", "--restore", second).status == 0
    days_pass(store, 2)
    with pytest.raises(DreamdeskError, match="no longer"):
        restore(store, first, actor=OPERATOR)
    erase_overdue(store)
    assert Receipt(store.erasures.get()).outcome == "verified"
    assert "zanzibrook" not in everything(store)
    assert [entry.text for entry in recall(store, "linter")] == [RULE]
    assert (forgotten(store, actor=OPERATOR), verify_store(store)) == ([], [])


def test_an_entry_that_only_holds_the_same_words_is_neither_hidden_nor_erased(store, learn):
    learn(session("Never push directly."))
    [short] = claims(store)
    write_entry(store, short, OTHER_RULE)
    forget(store, [short.id], actor=OPERATOR)
    days_pass(store, 31)
    erase_overdue(store)
    assert [(entry.text, entry.evidence[0].quote) for entry in recall(store, "push")] == [(OTHER_RULE, OTHER_RULE)]
    assert Receipt(store.erasures.get()).outcome == "verified"


def test_forgetting_one_side_ends_a_dispute_and_restoring_it_takes_that_up(store, learn):
    learn(session(RULE, OTHER_RULE))
    one, other = claims(store)
    sides = [replace(a, status="conflict", counterpart=b.id) for a, b in ((one, other), (other, one))]
    commit_version(store, actor=OPERATOR, entries=sides)
    forget(store, [one.id], actor=OPERATOR)
    assert [entry.status for entry in claims(store)] == ["active"]
    restore(store, one.id, actor=OPERATOR)
    assert [(entry.status, entry.counterpart) for entry in claims(store)] == [
        ("conflict", other.id),
        ("conflict", one.id),
    ]


def test_a_member_forgets_only_their_own_and_twice_is_once(store, learn, hand_in, user_with):
    member = Actor.of(user_with("member"))
    hand_in(session(SECRET, id="own"), actor=member)
    learn(session(RULE))
    own, theirs = entry_with(store, "merger").id, entry_with(store, "linter").id
    with pytest.raises(Forbidden):
        forget(store, [own, theirs], actor=member)
    assert forget(store, [own], actor=member) == forget(store, [own], actor=member)
    forget(store, [theirs], actor=OPERATOR)
    assert [each.entry.id for each in forgotten(store, actor=member)] == [own]
