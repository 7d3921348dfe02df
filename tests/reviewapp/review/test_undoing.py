"""Undoing decisions, and resolving conflicts."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.rows.revisions import list_entries
from memoryapp.rows.version_commits import wiki_at
from reviewapp.repository.projection import drift, project
from reviewapp.review.decisions import approve, approve_all, reject, resolve
from reviewapp.review.disputes import disputes_among, disputes_in, reopen, settle
from reviewapp.review.undoing import undo
from tests.support.helpers import RULE, session
from tests.support.proposals import NEW, OLD, memory, one_of_each, propose, quarantine, remember, state_of

THIRD = "The gateway listens on port 7070."


def standing(store):
    store.refresh_from_db()
    return wiki_at(store, store.version).files(), list_entries(store, with_past=True)


def test_undo_puts_memory_back_after_every_operation(store):
    changes = one_of_each(store)
    before = standing(store)
    for name, change in changes.items():
        assert approve(store, [change.pk], actor=OPERATOR).decided == [change.pk], name
        assert standing(store) != before, name
        assert undo(store, [change.pk], actor=OPERATOR).decided == [change.pk], name
        assert (standing(store), state_of(change), change.version) == (before, "pending", None), name

    lot = approve_all(store, actor=OPERATOR)
    assert undo(store, lot.decided, actor=OPERATOR).version == lot.version + 1
    assert standing(store) == before
    project(store)
    assert list(drift(store)) == []


def test_one_change_of_a_lot_can_be_undone(store):
    first, second = propose(store, OLD), propose(store, RULE)
    approve_all(store, actor=OPERATOR)
    undo(store, [first.pk], actor=OPERATOR)
    assert (memory(store), state_of(second)) == ({RULE: "active"}, "approved")


def test_undoing_a_rejection_lifts_its_block(store, dream_over):
    [change] = dream_over(session(RULE))
    reject(store, [change.pk], actor=OPERATOR, reason="No")
    assert undo(store, [change.pk], actor=OPERATOR).version == 1
    assert (state_of(change), change.reason, change.decided_by) == ("pending", "", "")
    assert not store.blocks.exists()
    assert not change.evidence.filter(is_turned_down=True).exists()
    assert approve(store, [change.pk], actor=OPERATOR).decided == [change.pk]


def test_undoing_an_edit_brings_the_original_words_back(store):
    more = propose(store, None, "reinforce", remember(store, OLD))
    approve(store, [more.pk], actor=OPERATOR, text=NEW)
    undo(store, [more.pk], actor=OPERATOR)
    assert (memory(store), state_of(more), more.edited_text) == ({OLD: "active"}, "pending", "")
    assert not store.blocks.exists()


def test_undo_leaves_what_something_later_rests_on(store):
    first = remember(store, OLD)
    second = remember(store, NEW, op="supersede", target=first)
    assert "superseded since" in undo(store, [first.pk], actor=OPERATOR).skipped[first.pk]
    assert undo(store, [first.pk, second.pk], actor=OPERATOR).decided == [first.pk, second.pk]
    assert memory(store) == {}
    assert undo(store, [first.pk], actor=OPERATOR).skipped == {
        first.pk: "operator has already returned it to the queue"
    }


def test_what_was_proposed_on_top_returns_to_the_next_dream(store, dream_over):
    [first] = dream_over(session(RULE))
    approve(store, [first.pk], actor=OPERATOR)
    [more] = dream_over(session(RULE, id="s2", day=2))
    undo(store, [first.pk], actor=OPERATOR)
    assert state_of(more) == "outdated"
    dream_over()
    [net] = store.changes.filter(state="pending").exclude(op="record")
    assert (net.op, net.evidence.count()) == ("add", 2)


def test_an_approval_cannot_be_undone_after_the_window(store):
    change = remember(store, OLD)
    with time_machine.travel(timezone.now() + timedelta(days=31)), pytest.raises(DreamdeskError):
        undo(store, [change.pk], actor=OPERATOR)
    assert memory(store) == {OLD: "active"}


@pytest.mark.parametrize("is_approved", [True, False], ids=["in memory", "also pending"])
@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        ("new", {OLD: "superseded", NEW: "active"}),
        ("old", {OLD: "active"}),
        ("both", {OLD: "conflict", NEW: "conflict"}),
        ("apart", {OLD: "active", NEW: "active"}),
    ],
)
def test_a_conflict_is_resolved_either_way_and_undone(store, keep, expected, is_approved):
    other = (remember if is_approved else propose)(store, OLD)
    conflict, before = propose(store, NEW, "conflict", other), standing(store)
    decision = resolve(store, conflict.pk, keep, actor=OPERATOR)
    assert (memory(store), state_of(other)) == (expected, "approved")
    assert (state_of(conflict), conflict.kept) == ("rejected" if keep == "old" else "approved", keep)
    assert resolve(store, conflict.pk, "both", actor=OPERATOR).decided == []
    assert undo(store, decision.decided, actor=OPERATOR).decided == decision.decided
    assert standing(store) == before


def test_resolving_never_lets_a_quarantined_side_in(store):
    conflict = propose(store, NEW, "conflict", quarantine(store, OLD))
    assert conflict.pk in resolve(store, conflict.pk, "both", actor=OPERATOR).skipped
    assert resolve(store, conflict.pk, "old", actor=OPERATOR).decided == [conflict.pk]
    assert memory(store) == {}


def test_a_dispute_is_settled_later_and_reopened(store):
    first = remember(store, OLD)
    second, third = (remember(store, text, op="conflict", target=first) for text in (NEW, THIRD))
    assert disputes_in(store) == [[first.entry_id, second.entry_id, third.entry_id]]
    before = standing(store)
    version = settle(store, second.entry_id, actor=OPERATOR)
    assert memory(store) == {OLD: "superseded", NEW: "active", THIRD: "superseded"}
    with pytest.raises(DreamdeskError, match="not in dispute"):
        settle(store, third.entry_id, actor=OPERATOR)
    with pytest.raises(NotFound):
        reopen(store, version.number - 1, actor=OPERATOR)
    reopen(store, version.number, actor=OPERATOR)
    assert standing(store) == before
    with pytest.raises(DreamdeskError, match="changed since"):
        reopen(store, version.number, actor=OPERATOR)
    settle(store, first.entry_id, actor=OPERATOR, apart=True)
    assert set(memory(store).values()) == {"active"}


def test_disputes_are_told_apart():
    assert disputes_among([(1, 4), (2, 1), (4, 1), (3, 5), (5, 3), (9, None)]) == [[9], [3, 5], [1, 2, 4]]


def test_the_commands(store, cli):
    conflict = propose(store, NEW, "conflict", remember(store, OLD))
    assert cli("resolve", conflict.pk, "--keep", "both", "--json").json == {
        "version": 3,
        "decided": [conflict.pk],
        "skipped": [],
    }
    assert cli("resolve", conflict.pk, "--keep", "new").status == 1
    assert [[side["text"] for side in each] for each in cli("settle", "--json").json] == [[OLD, NEW]]
    assert cli("undo", conflict.pk, "--json").json == {"version": 4, "undone": [conflict.pk], "skipped": []}
    assert cli("undo", conflict.pk).status == 0
    cli("approve", "--all")
    assert cli("settle", conflict.entry_id, "--json").json == {"version": 6}
    assert cli("settle").out == "Nothing is in dispute.\n"
    refused = cli("resolve", propose(store, RULE).pk, "--keep", "new")
    assert (refused.status, "is not a conflict" in refused.err) == (1, True)
