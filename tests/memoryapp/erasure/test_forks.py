import json

import pytest
from django.db import transaction

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.stores import ensure_store
from memoryapp.erasure import requests
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.previews import preview
from memoryapp.erasure.receipts import Receipt
from memoryapp.erasure.requests import accept
from memoryapp.erasure.retention import GAP
from memoryapp.ingest.files import ingest
from memoryapp.ledger import document
from memoryapp.models import Turn
from memoryapp.privacy.legal_holds import place_hold
from memoryapp.recall import recall
from reviewapp.auditing.verification import verify_store
from reviewapp.erasure.hold_release import preview_release, release_as_previewed
from reviewapp.review.decisions import approve_all
from tests.memoryapp.erasure.support import SECRET, claims, everything, exclude
from tests.memoryapp.readers.samples import zipped
from tests.support.helpers import OTHER_RULE, RULE, session

OPENING = (SECRET, "Noted.")


def log(id, *said, hour=9):
    """A Claude Code log. A fork repeats the lines before it, with their times."""
    lines = (
        {"type": (role := ("user", "assistant")[at % 2]), "sessionId": id, "uuid": f"{id}-{at}"}
        | {"timestamp": f"2026-03-01T{hour:02}:00:{at:02}.250Z", "message": {"role": role, "content": words}}
        for at, words in enumerate(said)
    )
    return "".join(json.dumps(line) + "\n" for line in lines)


def states(store):
    return {source.external_id: source.state for source in store.sources.all()}


@pytest.mark.parametrize("way", ["flag", "tag afterwards", "exclude"])
def test_a_fork_of_an_excluded_session_stays_out(store, hand_in, way):
    if way != "flag":
        hand_in(log("first", *OPENING))
    if way == "exclude":
        exclude(store, "first")
    elif way == "flag":
        hand_in(log("first", *OPENING), incognito=True)
    else:
        hand_in(log("first", *OPENING, "#incognito"))
    hand_in(log("first", *OPENING), log("fork", *OPENING, "And now?"))
    assert states(store) == {"first": "incognito", "fork": "incognito"}
    assert not Turn.objects.exists()


def test_the_same_words_at_another_time_or_in_another_store_are_no_fork(store, hand_in):
    hand_in(log("first", *OPENING), session(SECRET, id="untimed"), incognito=True)
    found = hand_in(log("later", *OPENING, hour=10), session(SECRET, id="untimed too"))
    found += hand_in(log("first", *OPENING), into=ensure_store("other"))
    assert [each.state for each in found] == ["new"] * 3


FORK, FIRST = (*OPENING, RULE, "Noted."), (*OPENING, OTHER_RULE, "Noted!")


@pytest.fixture
def fork(store, dream_over):
    """A fork that was dreamt before its original, so that what they share is cited from it too."""
    dream_over(log("fork", *FORK))
    dream_over(log("first", *FIRST))
    approve_all(store, actor=OPERATOR)
    return store.sources.get(external_id="fork")


def assert_only_its_own_is_left(store, fork):
    assert "zanzibrook" not in everything(store)
    assert [turn.text for turn in fork.published_turns()][:4] == [GAP, GAP, *FORK[2:]]
    assert [entry.text for entry in claims(store)] == [RULE]
    assert verify_store(store) == []


@pytest.mark.parametrize("way", ["exclude", "erase", "tag"])
def test_a_stored_fork_loses_what_it_shares_and_keeps_the_rest(store, hand_in, fork, way):
    first = store.sources.get(external_id="first")
    if way == "tag":
        hand_in(log("first", *FIRST, "#incognito"))
        finish(store)
    else:
        request = (requests.of_exclusion if way == "exclude" else requests.of_source)(store, first.pk, actor=OPERATOR)
        seen = preview(request)
        assert [(match.source, match.is_whole) for match in seen.sources] == [(fork, False), (first, True)]
        assert seen.sources[0].turns == 2
        assert {entry.text for entry in seen.entries if entry.kind != "session"} == {SECRET, OTHER_RULE}
        requests.erase(request)
    assert Receipt(store.erasures.get()).outcome == "verified"
    assert states(store) == {"first": "incognito", "fork": "read"}
    assert (store.blocks.exists(), fork.closures.exists()) == (way == "erase", True)
    assert_only_its_own_is_left(store, fork)
    [grown] = hand_in(log("fork", *FORK, "And now?", "Noted."))
    assert (grown.state, grown.source.turn_count) == ("grown", 6)
    assert_only_its_own_is_left(store, fork)


def test_a_fork_that_holds_all_of_the_session_keeps_its_own_turns_too(store, hand_in, dream_over):
    hand_in(log("fork", *FORK), log("first", *OPENING))
    exclude(store, "first")
    dream_over()
    approve_all(store, actor=OPERATOR)
    assert_only_its_own_is_left(store, store.sources.get(external_id="fork"))


def test_a_held_fork_loses_what_it_shares_on_release(store, fork):
    hold = place_hold(store, fork.pk, actor=OPERATOR)
    assert exclude(store, "first").outcome == "deferred"
    assert (fork.turns.get(number=0).text, list(recall(store, SECRET, deep=True))) == (SECRET, [])
    [waiting] = preview_release(store, hold.pk, actor=OPERATOR).erasures
    assert waiting.masked == [(fork, 2)]
    release_as_previewed(store, hold.pk, actor=OPERATOR, seen=None)
    assert_only_its_own_is_left(store, fork)


def test_a_ledger_takes_the_shared_turns_out_of_a_restored_fork(store, hand_in, dream_over):
    dream_over(log("fork", *FORK))
    approve_all(store, actor=OPERATOR)
    with transaction.atomic():
        hand_in(log("first", *FIRST))
        accept(requests.of_exclusion(store, store.sources.get(external_id="first").pk, actor=OPERATOR))
        written = document.ledger()
        transaction.set_rollback(True)
    document.note_restore(store)
    document.apply_ledger(written)
    finish(store)
    assert_only_its_own_is_left(store, store.sources.get(external_id="fork"))


def test_excluding_a_fork_leaves_its_original_which_can_still_grow(store, hand_in):
    hand_in(log("first", *OPENING), log("fork", *OPENING, "Something private."))
    exclude(store, "fork")
    [grown] = hand_in(log("first", *OPENING, "Something else."))
    assert (grown.state, states(store)) == ("grown", {"first": "unread", "fork": "incognito"})
    assert grown.source.turns.get(number=0).text == SECRET


def test_a_member_does_not_take_anothers_fork(store, hand_in, user_with):
    member = Actor.of(user_with("member"))
    hand_in(log("first", *OPENING), actor=member)
    hand_in(log("fork", *OPENING, "And now?"))
    exclude(store, "first", actor=member)
    assert states(store) == {"first": "incognito", "fork": "unread"}
    assert Turn.objects.get(number=0).text == SECRET


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_fork_stays_out_beside_a_copy_that_lacks_the_opening(store, hand_in, tmp_path, is_zipped):
    hand_in(log("first", *OPENING))
    files = {"1.jsonl": log("first", "#incognito"), "2.jsonl": log("fork", *OPENING, "And now?")}
    (folder := tmp_path / "later").mkdir()
    for name, content in ({"all.zip": zipped(files)} if is_zipped else files).items():
        (folder / name).write_bytes(content if is_zipped else content.encode())
    ingest(store, [folder], actor=OPERATOR)
    assert states(store) == {"first": "incognito", "fork": "incognito"}
