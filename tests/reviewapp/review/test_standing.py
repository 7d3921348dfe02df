"""A change's state agrees with memory, whatever has been approved, rejected, undone, reverted and rolled back."""

import os
import random
from contextlib import suppress
from datetime import timedelta
from importlib import import_module

import pytest
import time_machine
from django.apps import apps
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.access.seal_checks import seal_faults
from memoryapp.core.entry_state import Link
from memoryapp.core.enums import Relation
from memoryapp.core.errors import DreamdeskError
from memoryapp.recall import recall
from memoryapp.rows.revisions import latest, states, with_states
from reviewapp.auditing.traces import trace
from reviewapp.review.decisions import approve, approve_all, reject, resolve
from reviewapp.review.disputes import settle
from reviewapp.review.reconciling import reconcile
from reviewapp.review.rollback import revert, roll_back
from reviewapp.review.undoing import undo
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.proposals import NEW, OLD, memory, one_of_each, propose, remember, state_of

SEEDS = range(int(os.environ.get("HISTORIES", "3")))  # more find more


def disagreements(store):
    """Judges each change by memory alone. Each proposal of these tests has a quote, a page or a link of its own."""
    entries = {entry.id: entry for entry in states(latest(store))}
    changes = with_states(store.changes.order_by("version", "pk"))
    approved = [change for change, _ in changes if change.state == "approved"]
    for change, proposed in changes:
        entry = entries.get(change.entry_id)
        on_it = [other for other in approved if other.entry_id == change.entry_id]
        if entry is None or change.target_id != change.entry_id:
            in_effect = entry is not None
        elif change.op == "reinforce":
            in_effect = set(proposed.evidence) <= set(entry.evidence)
        elif change.op == "link":
            in_effect = set(proposed.links) <= set(entry.links)
        elif change.op == "move":
            overtaken = change in on_it and change != [other for other in on_it if other.op == "move"][-1]
            in_effect = entry.page == change.page or overtaken
        else:
            assert change.op == "expire"
            is_others = any(other.op == "expire" and other != change for other in on_it)
            in_effect = entry.status == "expired" and not is_others
        if in_effect != (change.state == "approved"):
            yield f"change {change.pk} ({change.op}) is {change.state}"
    for change in approved:
        entry, target = entries.get(change.entry_id), entries.get(change.target_id)
        if entry and change.target_id != change.entry_id and entry.text != (change.edited_text or change.text):
            yield f"change {change.pk} was approved in other words"
        if target and (change.op == "supersede" or change.kept == "new") and target.status != "superseded":
            yield f"change {change.pk} has not retired its target"


class History:
    def __init__(self, store, seed):
        self.store, self.random, self.told = store, random.Random(seed), []
        self.numbers = iter(range(100, 10_000))

    def pick(self, *wanted):
        rows = list(self.store.changes.filter(state__in=wanted).order_by("pk"))
        if not rows:
            raise DreamdeskError("There is no such change.")
        return self.random.choice(rows[-6:])

    def step(self):
        deeds = [self.propose] * 3 + [self.approve] * 4 + [self.undo, self.roll_back] * 3 + [self.reject] * 2
        deed = self.random.choice([*deeds, self.revert, self.revert, self.approve_all])
        self.store.refresh_from_db()
        with suppress(DreamdeskError):
            self.told.append((deed.__name__, deed(), self.store.version))

    def propose(self):
        number, bringing = next(self.numbers), self.store.changes.filter(op__in=("add", "supersede", "conflict"))
        text = f"The gateway listens on port {number}."
        targets = list(bringing.filter(state__in=("approved", "pending")).order_by("pk"))
        op = self.random.choice(["add", "supersede", "conflict", "reinforce", "move", "link", "expire"])
        if op == "add" or not targets:
            return "add", propose(self.store, text).pk
        options = {
            "move": {"page": f"knowledge/{number}.md"},
            "link": {"content": {"links": (Link(Relation.RELATED, self.store.entries.create().pk),)}},
        }
        target = self.random.choice(targets)
        text = text if op in ("supersede", "conflict") else None
        return op, propose(self.store, text, op, target, **options.get(op, {})).pk, target.pk

    def approve(self):
        change = self.pick("pending")
        is_edited = change.op in ("add", "supersede", "conflict") and self.random.random() < 0.3
        text = f"It is port {next(self.numbers)}." if is_edited else None
        if change.op == "conflict":
            keep = self.random.choice(["new", "old", "both", "apart"])
            return keep, text, resolve(self.store, change.pk, keep, actor=OPERATOR, text=text).decided
        return text, approve(self.store, [change.pk], actor=OPERATOR, text=text).decided

    def approve_all(self):
        return approve_all(self.store, actor=OPERATOR).decided

    def reject(self):
        return reject(self.store, [self.pick("pending").pk], actor=OPERATOR).decided

    def undo(self):
        ids = [self.pick("approved", "rejected", "reverted").pk for _ in range(2)]
        return undo(self.store, ids, actor=OPERATOR).decided

    def revert(self):
        return revert(self.store, "revert_change", self.pick("approved").pk, actor=OPERATOR).change_ids

    def roll_back(self):
        number = self.random.randint(max(1, self.store.version - 6), self.store.version)
        roll_back(self.store, number, actor=OPERATOR)
        return number


def rejected_in(store):
    return set(store.changes.filter(state="rejected").values_list("pk", flat=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_states_agree_with_memory_after_any_history(store, seed):
    history = History(store, seed)
    for _ in range(50):
        rejected = rejected_in(store)
        history.step()
        assert list(disagreements(store)) == [], history.told
        assert rejected <= rejected_in(store) or history.told[-1][0] == "undo", history.told
    decided, version = list(store.changes.order_by("pk").values()), store.version
    reconcile(store)
    assert (list(store.changes.order_by("pk").values()), store.version, seal_faults(store)) == (decided, version, [])


@pytest.fixture
def upgrade(store, monkeypatch):
    """Until this is called, reverts and rollbacks leave changes alone, as those of release 0.4 did."""
    monkeypatch.setattr("reviewapp.review.rollback._follow", lambda *_: None)
    monkeypatch.setattr("reviewapp.review.decisions.begin_approvals", lambda *_: None)

    def upgrade():
        monkeypatch.undo()
        store.refresh_from_db()
        import_module("reviewapp.migrations.0011_approvals").replay_versions(apps, None)
        reconcile(store)

    return upgrade


@pytest.mark.parametrize("seed", SEEDS)
def test_states_agree_with_memory_after_an_upgrade_from_any_history(store, upgrade, seed):
    history = History(store, seed)
    for _ in range(40):
        history.step()
    upgrade()
    assert list(disagreements(store)) == [], history.told
    assert seal_faults(store) == []


def test_an_upgrade_takes_out_what_was_rejected_while_in_memory(store, upgrade):
    unwanted, back, gone = (remember(store, text) for text in (RULE, OTHER_RULE, OLD))
    undo(store, [unwanted.pk, back.pk], actor=OPERATOR)
    roll_back(store, 3, actor=OPERATOR)
    reject(store, [unwanted.pk], actor=OPERATOR)
    changes = (unwanted, back, gone)
    assert ([*map(state_of, changes)], set(memory(store))) == (["rejected", "pending", "approved"], {RULE, OTHER_RULE})
    upgrade()
    assert ([*map(state_of, changes)], set(memory(store))) == (["rejected", "approved", "reverted"], {OTHER_RULE})
    assert (gone.reverted_in, recall(store, RULE)) == (6, [])


def test_a_rollback_to_before_an_undo_approves_the_change_again(store, cli, user_with):
    change = propose(store, OLD)
    approve(store, [change.pk], actor=Actor.of(user_with("reviewer", "rita")), text=NEW)
    undo(store, [change.pk], actor=OPERATOR)
    assert "Brought back 1 approval." in cli("rollback", 2).out
    assert (state_of(change), change.decided_by, change.edited_text, change.version) == ("approved", "rita", NEW, 2)
    assert store.blocks.filter(cause="edited").exists()
    refused = cli("reject", change.pk)
    assert (refused.status, "rita has already approved it" in refused.err) == (1, True)
    assert (cli("undo", change.pk).status, cli("reject", change.pk).status, memory(store)) == (0, 0, {})


def test_a_rollback_brings_back_no_rejected_operation(store):
    changes, before = one_of_each(store), states(latest(store))
    ids = approve_all(store, actor=OPERATOR).decided
    assert len(ids) == len(changes) - 1
    approved_in = store.version
    undo(store, ids, actor=OPERATOR)
    reject(store, ids, actor=OPERATOR)
    roll_back(store, approved_in, actor=OPERATOR)
    assert states(latest(store)) == before
    assert set(ids) <= rejected_in(store)


def test_a_rollback_hands_the_change_that_took_an_undone_ones_place_to_the_next_dream(store, dream_over):
    [first] = dream_over(session(RULE))
    approve(store, [first.pk], actor=OPERATOR)
    undo(store, [first.pk], actor=OPERATOR)
    [second] = dream_over(session(RULE, id="s2", day=2))
    assert state_of(first) == "replaced"
    roll_back(store, 2, actor=OPERATOR)
    assert (state_of(first), state_of(second)) == ("approved", "outdated")
    assert [change.op for change in dream_over()] == ["reinforce"]


def test_an_approval_that_a_later_one_has_overwritten_or_settled_is_not_taken_back_first(store):
    entry = remember(store, OLD)
    first, _ = (remember(store, None, op="move", target=entry, page=f"knowledge/{name}.md") for name in "ab")
    assert "take that back first" in undo(store, [first.pk], actor=OPERATOR).skipped[first.pk]
    rival = remember(store, NEW, op="conflict", target=entry)
    settle(store, rival.entry_id, actor=OPERATOR)
    assert "won its dispute" in undo(store, [rival.pk], actor=OPERATOR).skipped[rival.pk]
    assert memory(store) == {OLD: "superseded", NEW: "active"}


@pytest.mark.parametrize("way", ["revert", "rollback"])
def test_every_page_shows_a_reverted_change_as_such(store, client, cli, user_with, way):
    change = remember(store, RULE)
    arguments = ("revert", "--dream", change.dream_id) if way == "revert" else ("rollback", 1)
    assert cli(*arguments, "--json").json["reverted"] == [change.pk]
    client.force_login(user_with("owner"))
    paths = (f"changes/{change.pk}", f"dreams/{change.dream_id}", "dreams", "review", "review/decided", "versions/2")
    for path in paths:
        html = client.get(f"/s/default/{path}/").text
        assert ("reverted" in html, "/revert/" in html, "1 approved" in html) == (True, False, False), path
    assert RULE not in client.get("/s/default/review/decided/?state=approved").text
    assert "Taken back" in client.get("/s/default/versions/3/").text
    assert [step.action for step in trace(store, change.entry_id)][:2] == ["proposed", "approved"]
    assert "taken back in version 3" in cli("approve", change.pk).err
    assert (cli("undo", change.pk).status, cli("approve", change.pk).status, memory(store)) == (0, 0, {RULE: "active"})


def test_no_button_offers_to_take_back_an_approval_that_is_too_old(store, client, user_with):
    change, owner = remember(store, RULE), user_with("owner")

    def offers():
        client.force_login(owner)
        pages = (
            client.get(f"/s/default/{path}/").text for path in (f"changes/{change.pk}", f"dreams/{change.dream_id}")
        )
        return ["/revert/" in html or "data-undoes" in html for html in pages]

    assert offers() == [True, True]
    with time_machine.travel(timezone.now() + timedelta(days=31)):
        assert offers() == [False, False]
