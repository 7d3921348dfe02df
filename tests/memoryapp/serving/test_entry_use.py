"""An entry that agents use does not age, and no policy removes anything. The sentences are model-written."""

from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR
from memoryapp.editing.commit import commit_version
from memoryapp.recall import find
from memoryapp.serving.export import export, start_mirror
from memoryapp.serving.profiles import save_profile
from reviewapp.agents.local import LocalMemory
from reviewapp.auditing.verification import verify_store
from reviewapp.changes.operations import MOST_EPISODES
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve_all, pending_changes, reject
from reviewapp.review.policy import CLASSES, set_policy
from tests.reviewapp.dreams.test_ageing import clock, give_feedback, later, remember  # noqa: F401 - fixtures
from tests.support import proposals
from tests.support.scripting import memory, ops

# ruff: noqa: F811
USED, UNUSED = "The relay is in Dublin.", "Tokens last an hour."
SAID = (f"fact relay: {USED}", f"fact tokens: {UNUSED}")
READS = {
    "recall": lambda agent, entry: agent.recall("Where is the relay?", top=1),
    "page": lambda agent, entry: agent.read_page(entry.page),
    "grep": lambda agent, entry: agent.grep("Dublin"),
    "trace": lambda agent, entry: agent.trace(entry.id),
}


def recall_used(store):
    store.refresh_from_db()
    assert [found["text"] for found in LocalMemory.on_this_machine(store).recall("relay", top=1)[0]] == [USED]


def texts(changes):
    return [(change.op, change.text) for change in changes]


@pytest.mark.parametrize("way", READS)
def test_an_entry_ages_from_its_last_use(store, remember, later, way):
    used, _ = remember(*SAID)
    assert later(60) == []
    store.refresh_from_db()
    READS[way](LocalMemory.on_this_machine(store), used)
    assert texts(later(31)) == [("stale", UNUSED)]
    assert (later(58), texts(later(2))) == ([], [("stale", USED)])


def test_the_opening_note_is_a_use_and_browsing_is_none(store, remember, later):
    habit, _ = remember("preference: Be brief.", f"fact: {UNUSED}")
    commit_version(store, actor=OPERATOR, entries=[replace(habit, trust=habit.trust - 1)])  # a person's never ages
    later(60)
    assert "Be brief." in LocalMemory.on_this_machine(store).opening_note()["text"]
    assert UNUSED in [entry.text for entry in find(store, "tokens")]
    assert texts(later(31)) == [("stale", UNUSED)]


def test_what_a_mirror_serves_is_not_known_to_be_unused(store, remember, later, tmp_path):
    remember(*SAID)
    save_profile(store, "relay", actor=OPERATOR, pages=["knowledge/relay"])
    start_mirror(store, tmp_path / "memory", actor=OPERATOR, profile="relay")
    assert texts(later(400)) == [("stale", UNUSED)]


def test_an_export_or_a_push_counts_as_one_use(store, remember, later, tmp_path):
    remember(*SAID)
    later(60)
    export(store, tmp_path / "memory", actor=OPERATOR)
    assert later(89) == []
    pushed = store.hosted.create(direction="push", remote_id="memstore_1")
    record_event(store, "store.pushed", actor=OPERATOR, hosted=pushed.pk, version=store.version)
    assert (later(89), ops(later(2))) == ([], ["stale", "stale"])


def test_a_use_withdraws_the_change_that_called_the_entry_unused(store, remember, later):
    remember(*SAID)
    assert len(later(91)) == 2
    recall_used(store)
    later()
    assert texts(pending_changes(store)) == [("stale", UNUSED)]


def test_a_use_since_the_night_stops_the_approval(store, remember, later):
    remember(*SAID)
    later(91)
    recall_used(store)
    approve_all(store, actor=OPERATOR)
    assert (memory(store)[USED], memory(store)[UNUSED], texts(pending_changes(store))) == ("active", "stale", [])


def test_a_stale_mark_is_lifted_once_the_entry_is_used_again(store, remember, later):
    remember(*SAID)
    later(91)
    approve_all(store, actor=OPERATOR)
    recall_used(store)
    [lifting] = later()
    assert (lifting.op, lifting.text, lifting.risk, later()) == ("reinforce", USED, "low", [])
    reject(store, [lifting.pk], actor=OPERATOR)
    assert (later(80), store.blocks.count()) == ([], 0)
    recall_used(store)
    assert sorted(texts(later(11))) == [("expire", UNUSED), ("reinforce", USED)]
    approve_all(store, actor=OPERATOR)
    project(store)
    assert (memory(store)[USED], verify_store(store)) == ("active", [])


def test_use_does_not_clear_an_entry_that_was_reported_wrong(store, remember, later):
    [wrong] = remember(SAID[0])
    give_feedback(store, wrong, "wrong", actor=OPERATOR)
    later()
    approve_all(store, actor=OPERATOR)
    recall_used(store)
    assert later(80) == []
    recall_used(store)
    assert [(change.op, change.risk) for change in later(11)] == [("expire", "high")]


def test_no_policy_lets_silence_remove_an_entry(store, remember, later):
    remember(SAID[1])
    set_policy(store, actor=OPERATOR, classes=CLASSES)
    assert [(change.op, change.state) for change in later(91)] == [("stale", "approved")]
    assert [(change.op, change.risk, change.state) for change in later(91)] == [("expire", "high", "pending")]


def test_the_cap_spares_what_is_used_and_waits_for_a_person(store, remember, later):
    used, _ = remember(*SAID)
    commit_version(store, actor=OPERATOR, entries=[replace(used, weight=0.5)])
    set_policy(store, actor=OPERATOR, classes=CLASSES)
    type(store).objects.update(most_entries=1)
    recall_used(store)
    assert [(change.text, change.risk, change.state) for change in later()] == [(UNUSED, "high", "pending")]


def test_no_policy_pushes_an_episode_out(store):
    episodes = tuple(f"It worked on day {day}." for day in range(MOST_EPISODES - 1))
    entry = proposals.remember(store, proposals.OLD, content={"episodes": episodes})
    set_policy(store, actor=OPERATOR, classes=CLASSES)
    added = [proposals.propose(store, None, "reinforce", entry, content={"episodes": (said,)}) for said in "AB"]
    assert [change.state for change in added] == ["approved", "pending"]


def test_an_expiry_that_was_waiting_as_low_risk_is_raised(store):
    expiry = proposals.propose(store, None, "expire", proposals.remember(store, proposals.OLD), risk="low")
    import_module("reviewapp.migrations.0007_removals_and_skills").raise_risk_of_removals(apps, None)
    assert store.changes.get(pk=expiry.pk).risk == "high"
