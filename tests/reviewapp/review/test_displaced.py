"""A claim that takes an undecided one's place is a retirement. The sentences are model-written."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db.models import Q

from memoryapp.access.permissions import OPERATOR
from memoryapp.rows.revisions import list_entries
from reviewapp.auditing.verification import verify_store
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve, approve_all, pending_changes, reject, resolve
from reviewapp.review.policy import set_policy
from reviewapp.review.rollback import roll_back
from reviewapp.review.stamps import stamps_of
from reviewapp.review.standing import outdate
from reviewapp.review.undoing import undo
from tests.support.helpers import session
from tests.support.scripting import memory
from tests.support.verdicts import script_judge

FIX, EPISODE = "Clear the font cache before the PDF export.", "The export hung until the cache was cleared."
REQUEST, THIRD = "Put the logo in the PDF export.", "Number the pages of the PDF export."
SAID = {FIX: f"fact: {FIX} // {EPISODE}", REQUEST: f"fact: {REQUEST}", THIRD: f"fact: {THIRD}"}


@pytest.fixture(autouse=True)
def mistaken(monkeypatch):
    script_judge(monkeypatch, (FIX, "replaces", REQUEST), (REQUEST, "replaces", THIRD), (FIX, "replaces", THIRD))


@pytest.fixture
def buried(store, night):
    night(SAID[FIX])
    [change] = night(SAID[REQUEST])
    return change


def queue(store):
    return sorted(pending_changes(store).values_list("text", flat=True))


def displaced(cli):
    return {row["text"]: [claim["text"] for claim in row["displaced"]] for row in cli("changes", "--json").json}


def history(store):
    return {entry.text: [text for text, *_ in entry.overtaken] for entry in list_entries(store)}


@pytest.mark.parametrize("way", ["two nights", "one night", "read later", "said again"])
def test_it_is_shown_rated_kept_and_returned(store, night, cli, way):
    if way == "one night":
        night(SAID[FIX], SAID[REQUEST])
    elif way == "read later":
        night(SAID[REQUEST])
        night(SAID[FIX], day=1)
    else:
        for text in (FIX, REQUEST, *[REQUEST] * (way == "said again")):
            night(SAID[text])
    [change] = pending_changes(store)
    assert (change.risk, displaced(cli)) == ("high", {REQUEST: [FIX]})
    assert f"): {FIX}\n         - {EPISODE}\n" in cli("changes").out

    kept = cli("approve", change.pk, "--keep-both", "--json").json
    assert (kept["version"], len(kept["approved"]), history(store)) == (2, 2, {FIX: [], REQUEST: []})
    assert [entry.episodes for entry in list_entries(store) if entry.text == FIX] == [(EPISODE,)]
    assert verify_store(store) == []
    undo(store, kept["approved"], actor=OPERATOR)
    assert (memory(store), displaced(cli)) == ({}, {REQUEST: [FIX]})

    assert "is back in the queue" in cli("reject", change.pk).out
    assert queue(store) == [FIX]
    undo(store, [change.pk], actor=OPERATOR)
    assert displaced(cli) == {REQUEST: [FIX]}


def test_an_upgrade_rates_and_shows_what_an_older_release_had_folded(store, buried, cli):
    store.changes.update(risk="low", risk_reason="", is_displaced=False)
    import_module("reviewapp.migrations.0017_rate_displacing_changes").rate(apps, None)
    assert (pending_changes(store).get().risk, displaced(cli)) == ("high", {REQUEST: [FIX]})


def test_no_policy_approves_it(store, night):
    set_policy(store, actor=OPERATOR, classes=["facts"])
    night(SAID[FIX], SAID[REQUEST])
    assert (memory(store), queue(store)) == ({}, [REQUEST])


def test_a_rollback_restores_the_choice(store, buried):
    ids = resolve(store, buried.pk, "both", actor=OPERATOR).decided
    undo(store, ids, actor=OPERATOR)
    roll_back(store, 2, actor=OPERATOR)
    assert list(store.changes.values_list("state", "kept")) == [("approved", "apart")] * 2
    project(store)
    assert (history(store), verify_store(store)) == ({FIX: [], REQUEST: []}, [])


@pytest.mark.parametrize("nights", [1, 3])
def test_rejections_unwind_a_chain_a_step_at_a_time(store, night, cli, nights):
    for said in [SAID.values()] if nights == 1 else zip(SAID.values()):
        night(*said)
    for left in ({THIRD: [FIX, REQUEST]}, {REQUEST: [FIX]}, {FIX: []}):
        assert displaced(cli) == left
        reject(store, [pending_changes(store).get().pk], actor=OPERATOR)
    assert queue(store) == []


@pytest.mark.parametrize("decide", [approve, reject])
def test_a_claim_that_was_decided_meanwhile_is_not_served_as_history(store, buried, decide):
    returned = reject(store, [buried.pk], actor=OPERATOR).returned
    decide(store, returned, actor=OPERATOR)
    undo(store, [buried.pk], actor=OPERATOR)
    approve_all(store, actor=OPERATOR)
    assert history(store)[REQUEST] == []


def test_a_supersede_can_keep_its_target_and_what_it_displaced(store, night):
    night(SAID[FIX])
    approve_all(store, actor=OPERATOR)
    night(SAID[REQUEST])
    [change] = night(SAID[THIRD])
    ids = resolve(store, change.pk, "both", actor=OPERATOR).decided
    assert (change.op, memory(store)) == ("supersede", dict.fromkeys(SAID, "active"))
    undo(store, ids, actor=OPERATOR)
    assert (memory(store), queue(store)) == ({FIX: "active"}, [THIRD])


def test_an_old_value_that_comes_back_shows_the_claim_that_it_withdraws(store, night, cli):
    night(SAID[FIX])
    approve_all(store, actor=OPERATOR)
    night(SAID[REQUEST])
    [change] = night(SAID[FIX])
    assert (change.op, change.risk, displaced(cli)) == ("reinforce", "high", {FIX: [REQUEST]})
    resolve(store, change.pk, "both", actor=OPERATOR)
    assert {entry.text: len(entry.sources) for entry in list_entries(store)} == {FIX: 2, REQUEST: 1}


def test_it_stays_behind_a_change_that_a_dream_takes_up_again(store, buried, dream_over, cli):
    outdate(store, Q(pk=buried.pk), actor=OPERATOR)
    [change] = dream_over()
    assert (change.risk, displaced(cli)) == ("high", {REQUEST: [FIX]})


def test_dreaming_again_displaces_nothing_twice(store, night, cli):
    night(SAID[REQUEST])
    night(SAID[FIX], day=1)
    cli("dream", "--again")
    assert store.changes.count() == 2


def test_a_screen_from_before_a_further_claim_was_displaced_is_refused(store, night):
    night(SAID[REQUEST])
    [change] = night(SAID[THIRD])
    seen = stamps_of(store, [change.pk])
    night(SAID[FIX], day=1)
    assert "the claims that it displaced" in approve(store, [change.pk], actor=OPERATOR, seen=seen).skipped[change.pk]


def test_a_quarantined_claim_displaces_no_sound_one(store, night, monkeypatch):
    planted = f"{REQUEST}\u200b"
    script_judge(monkeypatch, (FIX, "replaces", planted))
    night(SAID[FIX])
    [change] = night(f"fact: {planted}")
    approve_all(store, actor=OPERATOR)
    assert (change.op, change.risk, memory(store)) == ("conflict", "quarantined", {FIX: "active"})


def test_keeping_both_leaves_a_quarantined_claim_in_the_queue(store, buried, cli):
    store.changes.filter(text=FIX).update(risk="quarantined")
    done = cli("approve", buried.pk, "--keep-both")
    assert (done.status, memory(store), queue(store)) == (1, {REQUEST: "active"}, [FIX])


@pytest.mark.parametrize("gone", [FIX, REQUEST])
def test_excluding_either_session_leaves_the_other_claim(store, script, dream_over, cli, gone):
    dream_over(session(SAID[FIX], id="a", day=1), session(SAID[REQUEST], id="b", day=2))
    source = store.changes.get(text=gone).evidence.get().source_id
    assert cli("exclude", source, "--yes", "--json").json["verified"]
    cli("dream")
    assert (displaced(cli), verify_store(store)) == ({text: [] for text in {FIX, REQUEST} - {gone}}, [])
