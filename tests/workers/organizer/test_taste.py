"""A store's decisions shape its later dreams. The analyzer is scripted, and the claims are model-written."""

from dataclasses import replace
from itertools import product

import pytest
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR, policy_of
from memoryapp.accounts.stores import ensure_store
from memoryapp.erasure import requests
from memoryapp.erasure.forget import forget
from memoryapp.erasure.unblock import lift_block
from memoryapp.privacy.legal_holds import place_hold
from memoryapp.recall import recall
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.dreams.teaching import HELD_BACK
from reviewapp.review.decisions import approve, approve_all, pending_changes, reject
from reviewapp.review.undoing import undo
from reviewapp.views.queue import REASONS
from tests.support.helpers import session
from tests.support.scripting import scripted_claims
from workers.claims.judge_contract import Judgement, Ruling, Verdict
from workers.organizer import job, taste
from workers.organizer.taste import taste_of
from workers.runner import finish_dream

RULES = [
    f"decision: Always {deed} the {thing} before you merge."
    for deed, thing in product(("lint", "review", "test"), ("migrations", "templates", "handlers", "scripts"))
]
HOBBIES = [
    f"fact: My {relative} loves {hobby} at the weekend."
    for relative, hobby in product(("aunt", "cousin", "nephew"), ("sailing", "pottery", "chess", "baking"))
]
RULE, HOBBY = "Always format the fixtures before you merge.", "My niece loves climbing at the weekend."
NEAR_RULE, NEAR_HOBBY = "Always profile the queries before you merge.", "My uncle loves fishing at the weekend."
LATER = (
    f"fact: {HOBBY}",
    f"decision: {RULE}",
    f"decision +doubtful: {NEAR_RULE}",
    f"fact +doubtful: {NEAR_HOBBY}",
)


@pytest.fixture
def proposed(store, script, hand_in, monkeypatch):
    """A dream's rules and hobbies, with a judge that finds everything unrelated."""
    monkeypatch.setattr("workers.judge.judge.judge", lambda docket: Judgement([]))
    hand_in(session(*RULES, id="rules"), session(*HOBBIES, id="hobbies"))
    finish_dream(start_dream(store, actor=OPERATOR))
    return [[change.pk for change in store.changes.filter(kind=kind).order_by("pk")] for kind in ("decision", "fact")]


@pytest.fixture
def taught(store, proposed):
    rules, hobbies = proposed
    approve(store, rules, actor=OPERATOR)
    reject(store, hobbies, actor=OPERATOR, reason="Not worth remembering")
    return proposed


def texts(changes):
    return {change.text for change in changes}


def test_without_decisions_a_near_miss_is_left_out_and_not_counted(store, night):
    assert texts(night(*LATER, "fact +doubtful: Hi.")) == {HOBBY, RULE}
    assert (store.dreams.get().dropped, store.dreams.get().taught_by) == ({}, 0)


@pytest.mark.parametrize("has_model", [False, True])
def test_decisions_bring_in_what_is_wanted_and_hold_back_what_is_not(store, taught, night, request, has_model):
    if has_model:
        request.getfixturevalue("embedder")
    assert texts(night(*LATER)) == {RULE, NEAR_RULE}
    dropped = store.dreams.latest("pk").dropped_claims.values_list("text", "reason")
    assert list(dropped) == [(HOBBY, HELD_BACK)]


def test_the_command_and_the_dreams_page_say_so(store, taught, hand_in, cli, client, user_with):
    hand_in(session(*LATER, id="later", day=20))
    told = "last 24 decisions shaped the order of the new claims, and brought in 1 claim and held back 1 claim."
    assert told in cli("dream").out
    client.force_login(user_with("reviewer"))
    page = client.get(reverse("dream", args=[store.name, store.dreams.latest("pk").pk]), {"show": "dropped"}).text
    assert told in page
    assert HOBBY in page
    assert "pottery" not in page


def test_what_is_held_back_does_not_reach_agents_as_a_passage(store, taught, night):
    night(f"fact: {HOBBY}", "The climbing wall's booking page is down.", title="Booking a wall")
    approve_all(store, actor=OPERATOR)
    found = str(recall(store, "climbing", actor=OPERATOR, deep=True))
    assert "booking page" in found
    assert "niece" not in found


def test_a_models_claims_are_only_put_in_another_order(store, proposed, judged):
    rules, hobbies = proposed
    approve(store, hobbies, actor=OPERATOR)
    reject(store, rules, actor=OPERATOR)
    dream = judged(session(f"decision: {RULE}", f"fact: {HOBBY}", id="later", day=20))
    assert [change.text for change in pending_changes(store)] == [HOBBY, RULE]  # a rule would come first
    assert (dream.dropped, dream.taught_by) == ({}, 24)


def test_what_was_asked_to_be_remembered_is_never_held_back(taught, night, monkeypatch):
    def asked(*arguments):
        return [replace(claim, hints=replace(claim.hints, worth=1.0)) for claim in scripted_claims(*arguments)]

    monkeypatch.setattr("workers.analyzers.builtin.analyze", asked)
    assert texts(night(f"fact: {HOBBY}")) == {HOBBY}


@pytest.mark.parametrize("verdict", [Verdict.REPLACES, Verdict.MAY_REPLACE, Verdict.CONFLICTS])
def test_what_bears_on_a_live_entry_is_never_held_back(store, proposed, night, monkeypatch, verdict):
    def judge(docket):
        live = next(at for at, statement in enumerate(docket.statements) if "aunt loves sailing" in statement.text)
        return Judgement([Ruling(case.claim, {live: verdict}) for case in docket.cases])

    rules, (kept, *hobbies) = proposed
    approve(store, [*rules, kept], actor=OPERATOR)
    reject(store, hobbies, actor=OPERATOR)
    said = "My aunt loves rowing at the weekend."
    assert night(f"fact: {HOBBY}") == []
    monkeypatch.setattr("workers.judge.judge.judge", judge)
    assert texts(night(f"fact +update: {said}")) == {said}


def test_an_agents_suggestion_or_an_import_is_neither_held_back_nor_learned_from(store, taught, hand_in, cli):
    hand_in(session(HOBBY, id="later", day=20))
    store.sources.filter(external_id="later").update(format="memory_import")
    cli("dream")
    assert HOBBY in texts(pending_changes(store))
    reject(store, [change.pk for change in pending_changes(store)], actor=OPERATOR)
    assert taste_of(store).decisions == 24


def test_no_store_learns_from_another(taught, dream_over):
    assert texts(dream_over(session(*LATER), into=ensure_store("other"))) == {HOBBY, RULE}


@pytest.mark.parametrize("how", ["policy", "all", "in a large lot", "only approvals", "wrong", "too few"])
def test_some_decisions_teach_nothing(store, proposed, monkeypatch, how):
    rules, hobbies = proposed
    if how == "in a large lot":
        monkeypatch.setattr(taste, "LARGEST_LOT", len(rules) - 1)
    if how != "only approvals":
        reject(store, hobbies[: 7 if how == "too few" else None], actor=OPERATOR, reason="Wrong" * (how == "wrong"))
    if how == "all":
        approve_all(store, actor=OPERATOR)
    else:
        approve(store, rules, actor=policy_of(store) if how == "policy" else OPERATOR)
    if how == "only approvals":
        approve(store, hobbies, actor=OPERATOR)
    assert taste_of(store) is None


def test_only_the_stock_reasons_that_are_about_truth_count_for_less():
    assert [reason for reason in REASONS if taste.UNTRUE.match(reason)] == ["Wrong", "Out of date"]
    assert not taste.UNTRUE.match("Not worth remembering. And wrong, too")


def test_decisions_that_show_no_pattern_teach_nothing(store, proposed):
    rules, hobbies = proposed
    # Each deed, thing, relative and hobby is on both sides.
    for ids in (rules, hobbies):
        kept = [pk for at, pk in enumerate(ids) if (at + at // 4) % 2]
        approve(store, kept, actor=OPERATOR)
        reject(store, sorted(set(ids) - set(kept)), actor=OPERATOR)
    assert taste_of(store) is None


def test_only_the_latest_decisions_are_read(store, taught, monkeypatch):
    monkeypatch.setattr(taste, "MOST", 21)
    assert taste_of(store).decisions == 21


def take_back(store, changes, how):
    if how == "undo":
        undo(store, [change.pk for change in changes], actor=OPERATOR)
    elif how == "lift the blocks":
        for block in store.blocks.all():
            lift_block(store, block.pk, actor=OPERATOR)
    elif how == "erase the words":
        requests.erase(requests.of_phrases(store, ["my aunt loves", "my cousin loves"], actor=OPERATOR))
    else:
        asking = requests.of_source if how == "erase the session" else requests.of_exclusion
        requests.erase(asking(store, changes[0].evidence.get().source_id, actor=OPERATOR))


@pytest.mark.parametrize(
    ("how", "is_held"),
    [
        ("undo", False),
        ("lift the blocks", False),
        *product(("erase the words", "erase the session", "exclude"), (False, True)),
    ],
)
def test_the_lesson_goes_with_its_text(store, taught, how, is_held):
    assert taste_of(store).decisions == 24
    if is_held:
        place_hold(store, actor=OPERATOR)
    take_back(store, store.changes.filter(pk__in=taught[1]), how)
    assert taste_of(store) is None


@pytest.mark.parametrize("how", ["forget", "erase", "erase under a hold"])
def test_an_approval_goes_with_its_entry(store, taught, how):
    entry = store.changes.get(pk=taught[0][0]).entry_id
    if how == "erase under a hold":
        place_hold(store, actor=OPERATOR)
    if how == "forget":
        forget(store, [entry], actor=OPERATOR)
    else:
        requests.erase(requests.of_entries(store, [entry], actor=OPERATOR))
    assert taste_of(store).decisions == 23


def test_an_undo_during_a_dream_takes_its_lesson_along(store, taught, night, monkeypatch):
    def judged_meanwhile(*arguments, have_judged=job.have_judged):
        undo(store, taught[1], actor=OPERATOR)
        return have_judged(*arguments)

    monkeypatch.setattr(job, "have_judged", judged_meanwhile)
    assert texts(night(*LATER)) == {HOBBY, RULE}
