"""In doubt both entries stay, and a reviewer can retire the old one. The sentences are model-written."""

import pytest

from memoryapp.access.permissions import OPERATOR
from reviewapp.agents.review_scope import changes_within
from reviewapp.auditing.traces import trace
from reviewapp.auditing.verification import verify_store
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve, approve_all, pending_changes, reject, resolve
from reviewapp.review.policy import set_policy
from reviewapp.review.rollback import roll_back
from reviewapp.review.stamps import stamps_of
from reviewapp.review.undoing import undo
from tests.support.helpers import tree
from tests.support.proposals import state_of
from tests.support.scripting import memory
from tests.support.verdicts import script_judge

OLD, NEW = "Reports are built on the Kestrel host.", "Reports are built on the Osprey host."
BOTH, RETIRED = {OLD: "active", NEW: "active"}, {OLD: "superseded", NEW: "active"}


@pytest.fixture(autouse=True)
def in_doubt(monkeypatch):
    script_judge(monkeypatch, (OLD, "may_replace", NEW))


@pytest.fixture
def waiting(night):
    """The old entry's change and the new one's, both pending."""
    return *night(f"fact: {OLD}"), *night(f"fact: {NEW}")


@pytest.fixture
def pair(store, waiting):
    approve(store, [waiting[0].pk], actor=OPERATOR)
    return waiting


def retire(store, change, **options):
    return resolve(store, change.pk, "new", actor=OPERATOR, **options)


def test_changes_shows_the_entry_and_approving_all_keeps_both(store, pair, cli):
    old, new = pair
    assert f"may replace entry {old.entry_id} (2026-03-10): {OLD}\n" in cli("changes").out
    [listed] = cli("changes", "--json").json
    assert (listed["op"], listed["risk"], listed["may_replace"]["text"]) == ("add", "low", OLD)
    assert cli("approve", "--all", "--retire").status == 2
    assert cli("approve", "--all", "--json").json["approved"] == [new.pk]
    assert memory(store) == BOTH


def test_a_policy_keeps_both(store, night):
    set_policy(store, actor=OPERATOR, classes=["facts"])
    night(f"fact: {OLD}")
    night(f"fact: {NEW}")
    assert memory(store) == BOTH


def test_retiring_is_one_version_that_is_traced_undone_and_restored(store, pair, cli):
    old, new = pair
    done = cli("approve", new.pk, "--retire")
    assert (done.status, done.out) == (0, f"Approved 1 change. Memory is at version 3. Retired entry {old.entry_id}.\n")
    assert memory(store) == RETIRED
    assert f"SUPERSEDED: {OLD}" in tree(store.repository)[old.page]
    assert (trace(store, old.entry_id)[-1].action, trace(store, old.entry_id)[-1].change) == ("superseded", new)
    assert store.audit_events.filter(action="change.approved").order_by("number").last().details["retired"] == [
        old.entry_id
    ]

    undo(store, [new.pk], actor=OPERATOR)
    assert memory(store) == {OLD: "active"}
    assert cli("changes", "--json").json[0]["may_replace"]["entry"] == old.entry_id
    roll_back(store, 3, actor=OPERATOR)
    assert (memory(store), state_of(new), new.kept) == (RETIRED, "approved", "new")
    project(store)
    assert verify_store(store) == []
    undo(store, [new.pk], actor=OPERATOR)
    assert memory(store) == {OLD: "active"}


def test_a_pending_rival_enters_as_history_in_the_same_version(store, waiting):
    old, new = waiting
    decision = retire(store, new)
    assert (decision.decided, decision.version, memory(store)) == ([old.pk, new.pk], 2, RETIRED)
    assert "superseded since" in undo(store, [old.pk], actor=OPERATOR).skipped[old.pk]
    undo(store, decision.decided, actor=OPERATOR)
    assert (memory(store), pending_changes(store).count()) == ({}, 2)


def test_a_quarantined_rival_does_not_pass_with_it(store, waiting):
    old, new = waiting
    store.changes.filter(pk=old.pk).update(risk="quarantined")
    assert "needs a decision of its own" in retire(store, new).skipped[new.pk]
    assert memory(store) == {}


def test_a_rival_that_itself_replaces_an_entry_is_approved_first(store, night, monkeypatch):
    first = "Reports are built on the Merlin host."
    script_judge(monkeypatch, (first, "replaces", OLD), (OLD, "may_replace", NEW))
    night(f"fact: {first}")
    approve_all(store, actor=OPERATOR)
    [old], [new] = night(f"fact: {OLD}"), night(f"fact: {NEW}")
    assert "needs a decision of its own" in retire(store, new).skipped[new.pk]
    approve(store, [old.pk], actor=OPERATOR)
    retire(store, new)
    assert memory(store) == RETIRED | {first: "superseded"}


def test_the_offer_outlasts_more_evidence_for_the_new_entry(store, pair, night):
    [again] = night(f"fact: {NEW}")
    retire(store, again)
    assert memory(store) == RETIRED


def test_an_earlier_claim_that_is_read_later_is_the_one_to_retire(store, night):
    [new] = night(f"fact: {NEW}")
    [old] = night(f"fact: {OLD}", day=1)
    assert retire(store, new).decided == [new.pk, old.pk]
    assert memory(store) == RETIRED


def test_an_earlier_claim_cannot_retire_a_later_entry(store, night, cli):
    night(f"fact: {NEW}")
    approve_all(store, actor=OPERATOR)
    [old] = night(f"fact: {OLD}", day=1)
    assert cli("changes", "--json").json[0]["may_be_replaced_by"]["text"] == NEW
    refused = cli("approve", old.pk, "--retire")
    assert (refused.status, "was said later" in refused.err, memory(store)) == (1, True, {NEW: "active"})


@pytest.mark.parametrize("deed", ["edit", "forget", "erase", "exclude", "reject"])
def test_a_rival_that_has_changed_or_gone_is_neither_shown_nor_retired(store, pair, cli, client, user_with, deed):
    old, new = pair
    if deed == "reject":
        undo(store, [old.pk], actor=OPERATOR)
        reject(store, [old.pk], actor=OPERATOR)
    else:
        arguments = {
            "edit": [old.entry_id, "--text", "Invoices are built on the Kestrel host."],
            "forget": [old.entry_id],
            "erase": [old.entry_id, "--yes"],
            "exclude": [old.evidence.get().source_id, "--yes"],
        }
        assert cli(deed, *arguments[deed]).status == 0
    before = memory(store)
    client.force_login(user_with("reviewer"))
    assert "Kestrel" not in cli("changes", "--json").out + client.get("/s/default/review/").text
    assert (cli("approve", new.pk, "--retire").status, memory(store)) == (1, before)
    assert (cli("approve", new.pk).status, memory(store)) == (0, before | {NEW: "active"})


def test_erasing_the_new_entrys_session_brings_the_old_back(store, pair, cli):
    _, new = pair
    retire(store, new)
    assert cli("exclude", new.evidence.get().source_id, "--yes", "--json").json["verified"]
    assert (memory(store), verify_store(store)) == ({OLD: "active"}, [])


def test_of_two_reviewers_the_second_is_refused(store, waiting, client, user_with):
    old, new = waiting
    seen = stamps_of(store, [new.pk])
    approve(store, [old.pk], actor=OPERATOR)
    assert stamps_of(store, [new.pk]) == seen  # two cards can be decided in a row
    undo(store, [old.pk], actor=OPERATOR)
    assert "has changed since you saw it" in retire(store, new, seen=seen).skipped[new.pk]

    client.force_login(user_with("reviewer"))
    form = {"keep": "new", "seen": f"{new.pk}.{stamps_of(store, [new.pk])[new.pk]}"}
    approve_all(store, actor=OPERATOR)
    page = client.post(f"/s/default/changes/{new.pk}/resolve/", form, follow=True)
    assert ("operator has already approved it" in page.text, memory(store)) == (True, BOTH)


@pytest.mark.parametrize("other", [{"by": "Bo"}, {"project": "beacon"}])
def test_no_offer_crosses_people_or_projects(night, other):
    night(f"preference: {OLD}", project="")
    [new] = night(f"preference: {NEW}", **{"project": ""} | other)
    assert (new.op, new.rival_id) == ("add", None)


def test_a_replacement_that_two_subjects_weaken_is_offered(night, monkeypatch):
    script_judge(monkeypatch, (OLD, "replaces", NEW))
    [old], [new] = night(f"fact Kestrel: {OLD}"), night(f"fact Osprey: {NEW}")
    assert (new.op, new.rival_id) == ("add", old.entry_id)


def test_a_tokens_profile_must_admit_the_rival(store, night):
    night(f"decision: {OLD}")
    [new] = night(f"fact: {NEW}")
    [plain] = night("fact: Fir is a tree.")

    class FactsOnly:
        def admits(self, project, kind, page):
            return kind == "fact"

    assert (new.rival_id is None, changes_within(store, FactsOnly(), pending_changes(store))) == (False, [plain.pk])
