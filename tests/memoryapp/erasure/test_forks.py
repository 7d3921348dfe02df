import json

import pytest

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.stores import ensure_store
from memoryapp.erasure import requests
from memoryapp.erasure.previews import preview
from memoryapp.ingest.files import ingest
from memoryapp.models import Turn
from tests.memoryapp.erasure.support import SECRET, everything, exclude
from tests.memoryapp.readers.samples import zipped
from tests.support.helpers import session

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


def test_an_exclusion_takes_the_stored_forks_that_hold_all_of_it(store, hand_in):
    fork, first = hand_in(log("fork", *OPENING, "And now?"), log("first", *OPENING))
    seen = preview(requests.of_exclusion(store, first.source.pk, actor=OPERATOR))
    assert [(match.source, match.is_whole) for match in seen.sources] == [(fork.source, True), (first.source, True)]
    assert exclude(store, "first").outcome == "verified"
    assert "zanzibrook" not in everything(store)


def test_excluding_a_fork_leaves_its_original_which_can_still_grow(store, hand_in):
    hand_in(log("first", *OPENING), log("fork", *OPENING, "Something private."))
    exclude(store, "fork")
    [grown] = hand_in(log("first", *OPENING, "Something else."))
    assert (grown.state, states(store)) == ("grown", {"first": "unread", "fork": "incognito"})


def test_a_member_does_not_take_anothers_fork(store, hand_in, user_with):
    member = Actor.of(user_with("member"))
    hand_in(log("first", *OPENING), actor=member)
    hand_in(log("fork", *OPENING, "And now?"))
    exclude(store, "first", actor=member)
    assert states(store) == {"first": "incognito", "fork": "unread"}


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_fork_stays_out_beside_a_copy_that_lacks_the_opening(store, hand_in, tmp_path, is_zipped):
    hand_in(log("first", *OPENING))
    files = {"1.jsonl": log("first", "#incognito"), "2.jsonl": log("fork", *OPENING, "And now?")}
    (folder := tmp_path / "later").mkdir()
    for name, content in ({"all.zip": zipped(files)} if is_zipped else files).items():
        (folder / name).write_bytes(content if is_zipped else content.encode())
    ingest(store, [folder], actor=OPERATOR)
    assert states(store) == {"first": "incognito", "fork": "incognito"}
