from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from playwright.sync_api import expect

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.access.seals import resealing
from memoryapp.core.enums import Status
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.editing.commit import commit_version
from memoryapp.editing.rollback_plan import difference, edits_of
from memoryapp.privacy.blocklist import block
from memoryapp.privacy.legal_holds import place_hold, release_hold
from memoryapp.rows.revisions import find_entry, list_entries
from reviewapp.auditing.verification import verify_store
from reviewapp.repository.projection import project
from reviewapp.repository.pruning import prune
from reviewapp.review.decisions import approve, approve_all
from reviewapp.review.rollback import revert, roll_back
from reviewapp.review.undoing import undo
from tests.support.browser import check
from tests.support.helpers import OTHER_RULE, RULE, git, session, tree

OLD, NEW = "Always wrap lines at 80 characters.", "From now on, always wrap lines at 120 characters."


@pytest.fixture
def learn(store, dream_over):
    """One session, dreamt and approved; returns its changes other than the record."""
    days = iter(range(1, 29))

    def learn(*said):
        day = next(days)
        changes = dream_over(session(*said, id=f"s{day}", day=day))
        approve(store, [change.pk for change in changes], actor=OPERATOR)
        with resealing(store, store.changes.all()):  # the records, without the blocks of a real rejection
            store.changes.filter(state="pending").update(state="rejected", decided_by=OPERATOR.name)
        record_event(store, "change.rejected", actor=OPERATOR)
        project(store)
        return changes

    return learn


def texts(store):
    return [entry.text for entry in list_entries(store)]


def files(store):
    project(store)
    return tree(store.repository)


def days_on(days):
    return time_machine.travel(timezone.now() + timedelta(days=days))


def test_a_rollback_is_a_new_version_with_the_old_files_and_can_be_rolled_back(store, learn, cli):
    seen = {1: files(store)}
    for said in (OLD, RULE, NEW, "We decided to use Postgres for billing because of row locks."):
        learn(said)
        seen[store.version] = files(store)
    for number in (2, 5, 1, 3, 4):
        made = cli("rollback", number, "--json").json["version"]
        assert made == max(seen) + 1
        seen[made] = files(store)
        assert seen[made] == seen[number]
    assert [each["version"] for each in cli("versions", "--json").json] == sorted(seen, reverse=True)
    assert verify_store(store) == []


def test_the_diff_between_any_two_versions_is_gits(store, learn):
    for said in (OLD, RULE, NEW):
        learn(said)
    trees = {version.number: tree(store.repository, version.commit) for version in store.versions.all()}
    for old, new in ((a, b) for a in trees for b in trees):
        both = {path: (trees[old].get(path, ""), trees[new].get(path, "")) for path in {*trees[old], *trees[new]}}
        expected = {path: pair for path, pair in both.items() if pair[0] != pair[1]}
        assert edits_of(store, difference(store, old, new)) == expected
        paths = [path for path in both if path != "_index.md"]
        assert edits_of(store, difference(store, old, new), paths) == {p: e for p, e in expected.items() if p in paths}


def test_a_preview_changes_nothing(store, learn, cli):
    learn(RULE)
    assert RULE in cli("rollback", 1, "--dry-run").out
    assert texts(store) == [RULE]


def test_a_rollback_brings_back_nothing_forgotten_or_turned_down(store, learn, cli):
    first, second = learn(RULE, OTHER_RULE)
    commit_version(store, actor=OPERATOR, entries=[replace(find_entry(store, first.entry_id), status=Status.FORGOTTEN)])
    roll_back(store, 1, actor=OPERATOR)
    block(store, OTHER_RULE, "rejected", second.pk)
    result = cli("rollback", 2, "--json")
    assert result.json["kept_out"] == [first.entry_id, second.entry_id]
    assert (texts(store), files(store)) == ([], {})


def test_a_dispute_ends_when_one_side_stays_out(store, learn):
    sides = [find_entry(store, change.entry_id) for change in learn(RULE, OTHER_RULE)]
    disputed = [replace(a, status=Status.CONFLICT, counterpart=b.id) for a, b in (sides, sides[::-1])]
    commit_version(store, actor=OPERATOR, entries=disputed)
    commit_version(store, actor=OPERATOR, entries=[replace(sides[0], status=Status.FORGOTTEN), sides[1]])
    roll_back(store, 3, actor=OPERATOR)
    assert [(entry.text, entry.status) for entry in list_entries(store)] == [(OTHER_RULE, "active")]


def test_the_window_counts_from_when_a_version_was_replaced(store, learn, cli):
    learn(RULE)
    with days_on(100):
        learn(OTHER_RULE)
        with days_on(29):
            assert [each["version"] for each in cli("versions", "--json").json] == [3, 2]
            refused = cli("rollback", 1)
            assert (refused.status, "The oldest that can be restored is 2" in refused.err) == (1, True)
        with days_on(31):
            assert cli("rollback", 2).status == 1
            store.restore_days = 60
            store.save(update_fields=["restore_days"])
            assert cli("rollback", 2).status == 0
    assert "has no version 99" in cli("rollback", 99).err


def test_only_an_owner_goes_back_and_only_from_what_was_previewed(store, learn, user_with):
    learn(RULE)
    with pytest.raises(Forbidden):
        roll_back(store, 1, actor=Actor.of(user_with("reviewer")))
    with pytest.raises(DreamdeskError, match="changed since this preview"):
        roll_back(store, 1, actor=OPERATOR, seen=1)


def test_one_change_of_a_lot_is_reverted_and_later_work_stays(store, learn, cli):
    first, _ = learn(RULE, OTHER_RULE)
    learn(OLD)
    assert cli("revert", "--change", first.pk).status == 0
    assert texts(store) == [OTHER_RULE, OLD]
    again = cli("revert", "--change", first.pk)
    assert (again.status, "no longer in memory" in again.err) == (1, True)


def test_reverting_a_supersession_brings_the_old_value_back(store, learn):
    [added] = learn(OLD)
    before = files(store)
    [change] = learn(NEW)
    assert change.op == "supersede"
    with pytest.raises(DreamdeskError, match="superseded since"):
        revert(store, "revert_change", added.pk, actor=OPERATOR)
    revert(store, "revert_dream", change.dream_id, actor=OPERATOR)
    assert files(store) == before


def test_reverting_a_reinforcement_takes_only_its_evidence(store, learn):
    learn(RULE)
    [second] = learn(RULE)
    learn(RULE)
    revert(store, "revert_change", second.pk, actor=OPERATOR)
    assert [cited.external_id for cited in list_entries(store)[0].evidence] == ["s1", "s3"]


def test_a_dream_approved_in_several_versions_is_reverted_in_one(store, learn, dream_over):
    learn(OLD)
    before = files(store)
    first, *_ = dream_over(session(RULE, OTHER_RULE, NEW, id="more", day=9))
    approve(store, [first.pk], actor=OPERATOR, text="Lint first.")
    approve_all(store, actor=OPERATOR)
    assert revert(store, "revert_dream", first.dream_id, actor=OPERATOR).number == 5
    assert files(store) == before


def test_pruning_takes_old_versions_and_decided_branches_from_git_and_keeps_traces(store, learn, cli, dream_over):
    [gone] = learn(OTHER_RULE)
    roll_back(store, 1, actor=OPERATOR)
    [kept] = learn(RULE)
    [pending] = dream_over(session(OLD, id="waiting", day=20))
    patch = git(store.repository, "show", "--format=", pending.dream.branch)
    with days_on(20):
        learn("Always answer in British English.")
        undo(store, list(pending.dream.changes.values_list("pk", flat=True)), actor=OPERATOR)
    before = files(store)
    with days_on(55):
        assert prune(store) == 4
        assert prune(store) == 0
    assert files(store) == before
    assert git(store.repository, "log", "--format=%s", "main") == "Version 5"
    assert git(store.repository, "branch", "--format=%(refname:short)").split() == [pending.dream.branch, "main"]
    assert git(store.repository, "show", "--format=", pending.dream.branch) == patch
    assert gone.text not in git(store.repository, "cat-file", "--batch-all-objects", "--batch")
    assert "approved" in [step["action"] for step in cli("trace", kept.entry_id, "--json").json["history"]]
    assert approve(store, [pending.pk], actor=OPERATOR).version == 6
    project(store)
    assert verify_store(store) == []


def test_a_hold_suspends_pruning(store, learn):
    learn(RULE)
    hold = place_hold(store, actor=OPERATOR)
    with days_on(40):
        assert prune(store) == 0
        release_hold(store, hold.pk, actor=OPERATOR)
        assert prune(store) == 1


def test_a_pruned_version_is_the_auditors_to_read(store, learn, client, user_with):
    learn(RULE)
    roll_back(store, 1, actor=OPERATOR)
    with days_on(40):
        prune(store)
    for role, sees in (("reviewer", False), ("auditor", True)):
        client.force_login(user_with(role))
        for path in ("versions/2/memory/", "versions/3/", "history/compare/?old=1&new=2"):
            assert (RULE in client.get(f"/s/default/{path}", follow=True).text) == sees


@pytest.mark.parametrize("query", ["as-of/?day=soon", "as-of/?day=0001-01-01", "compare/?old=1&new=9", "compare/"])
def test_a_bad_date_or_number_is_explained(store, client, user_with, query):
    client.force_login(user_with("owner"))
    response = client.get(f"/s/default/history/{query}", follow=True)
    assert len(response.context["messages"]) == 1


def test_an_owner_looks_back_and_rolls_back(store, learn, console):
    learn(OLD, RULE)
    with days_on(2):
        learn(NEW)
    page = console.open("owner", "/s/default/history/")
    check(page, "history")
    page.get_by_role("button", name="Show memory").click()
    expect(page.get_by_text(OLD)).to_be_visible()
    check(page, "version-memory")
    page.get_by_role("link", name="What changed").click()
    check(page, "version")
    page.get_by_role("link", name="Compare with now").click()
    expect(page.locator("ins", has_text="120")).to_be_visible()
    check(page, "compare")
    page.go_back()
    page.get_by_role("link", name="Roll back to this").click()
    expect(page.locator("del", has_text="120")).to_be_visible()
    check(page, "rollback")
    page.get_by_role("button", name="Roll back to version 2").click()
    expect(page.get_by_role("status")).to_contain_text("Memory is at version 4")
    assert texts(store) == [OLD, RULE]
