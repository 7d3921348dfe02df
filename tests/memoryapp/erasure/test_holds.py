"""Legal holds, and the retention of transcripts that they suspend."""

from datetime import timedelta

import pytest
from django.db.models import F

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.erasure import requests
from memoryapp.erasure.receipts import Receipt
from memoryapp.erasure.retention import expire_transcripts
from memoryapp.erasure.unblock import lift_block
from memoryapp.models import Turn
from memoryapp.privacy.legal_holds import place_hold, release_hold
from memoryapp.recall import recall
from memoryapp.serving.export import export
from reviewapp.auditing.verification import verify_store
from reviewapp.dreams.lifecycle import start_dream
from tests.memoryapp.erasure.support import SECRET, claims, entry_with, erase_words, everything, exclude
from tests.support.helpers import RULE, session
from workers.runner import run_job
from workers.tasks import verify


def served(store):
    return str([(each.text, each.evidence) for each in recall(store, "merger Zanzibrook notes", deep=True)])


def erase_with_its_name(store, name):
    request = requests.of_entries(store, [entry_with(store, name).id], actor=OPERATOR)
    assert [rare.words for rare in request.names] == [name]
    requests.erase(requests.with_names(request, [name]))


@pytest.mark.parametrize("on_source", [False, True])
@pytest.mark.parametrize("how", ["phrase", "entry", "exclusion", "ingest"])
def test_an_erasure_under_a_hold_hides_at_once_and_completes_on_release(
    store, learn, hand_in, tmp_path, how, on_source
):
    learn(session(SECRET, "What is in the merger notes?"), session(RULE, id="s2"))
    export(store, tmp_path / "out", actor=OPERATOR)
    hold = place_hold(store, store.sources.get(external_id="s1").pk if on_source else None, actor=OPERATOR)
    {
        "phrase": lambda: erase_words(store, "Zanzibrook"),
        "entry": lambda: erase_with_its_name(store, "merger"),
        "exclusion": lambda: exclude(store, "s1"),
        "ingest": lambda: hand_in(session(SECRET, incognito=True)),
    }[how]()
    run_job(store.jobs.get(task="erase").pk)
    assert Receipt(store.erasures.get()).json()["deferred"] is True
    assert "Zanzibrook" not in served(store)
    assert not any("Zanzibrook" in path.read_text() for path in (tmp_path / "out").rglob("*.md"))
    assert Turn.objects.filter(text=SECRET).exists()
    assert entry_with(store, "merger").evidence[0].quote in SECRET
    assert [entry.text for entry in recall(store, "linter")] == [RULE]

    release_hold(store, hold.pk, actor=OPERATOR)
    run_job(store.jobs.get(task="erase", state="queued").pk)
    assert Receipt(store.erasures.get()).outcome == "verified"
    assert "zanzibrook" not in everything(store, tmp_path / "out")
    assert (verify_store(store), store.withholdings.count()) == ([], 0)


def test_a_hold_on_one_source_does_not_hold_up_the_rest(store, learn, cli):
    learn(session(SECRET), session("Never mention Zanzibrook in a commit message.", id="s2"), session(RULE, id="s3"))
    held = store.sources.get(external_id="s1").pk
    first, second = (cli("holds", "--place", "--source", held, "--json").json["id"] for _ in range(2))
    assert erase_words(store, "linter").outcome == "verified"
    assert erase_words(store, "Zanzibrook").outcome == "deferred"
    assert list(Turn.objects.filter(text__contains="Zanzibrook").values_list("source", flat=True)) == [held]
    with pytest.raises(DreamdeskError, match="not finished"):
        lift_block(store, store.blocks.last().pk, actor=OPERATOR)
    released = [cli("holds", "--release", pk, "--yes", "--json").json for pk in (first, second)]
    assert [hold["receipts"][0]["outcome"] for hold in released] == ["deferred", "verified"]


def test_a_held_source_that_is_excluded_is_not_dreamt_over(store, hand_in):
    hand_in(session(SECRET))
    place_hold(store, actor=OPERATOR)
    exclude(store, "s1")
    assert hand_in(session(SECRET, RULE))[0].state == "incognito"
    assert start_dream(store, actor=OPERATOR) is None
    assert start_dream(store, actor=OPERATOR, again=True) is None


@pytest.mark.parametrize("role", ["member", "reviewer"])
def test_holds_are_for_auditors_and_owners(store, user_with, role):
    hold, actor = place_hold(store, actor=Actor.of(user_with("auditor"))), Actor.of(user_with(role))
    for refused in (lambda: place_hold(store, actor=actor), lambda: release_hold(store, hold.pk, actor=actor)):
        with pytest.raises(Forbidden):
            refused()


def test_retention_keeps_cited_spans_and_what_is_held_unread_or_new(store, learn, hand_in):
    chat = "Zanzibrook?"
    learn(session(f"{chat} {RULE} {chat}", "Please tidy up the changelog."), session("About Heldington.", id="held"))
    hand_in(session("About Unreadshire.", id="unread"))
    place_hold(store, store.sources.get(external_id="held").pk, actor=OPERATOR)
    store.transcript_days = 30
    assert expire_transcripts(store) == 0
    store.sources.update(ingested_at=F("ingested_at") - timedelta(days=31))
    assert expire_transcripts(store) > 0
    assert expire_transcripts(store) == 0
    assert hand_in(session(f"{chat} {RULE} {chat}", "Please tidy up the changelog."))[0].state == "unchanged"
    left = everything(store)
    assert [word in left for word in ("zanzibrook", "heldington", "unreadshire")] == [False, True, True]
    assert (claims(store)[0].text, verify_store(store)) == (RULE, [])


def test_the_nightly_check_keeps_its_last_result(store, learn):
    learn(session(RULE))
    Turn.objects.filter(text=RULE).update(text="Something else")
    verify.nightly(store)
    assert {finding["check"] for finding in store.verification.findings} == {"quotes"}
