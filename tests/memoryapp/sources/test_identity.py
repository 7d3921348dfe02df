"""When two transcripts with one id are the same session, and what it costs to find out."""

import json
import uuid
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryapp.access.permissions import OPERATOR
from memoryapp.ingest.files import ingest
from memoryapp.models import Turn
from memoryapp.sources import candidates
from tests.support.helpers import OTHER_RULE, RULE, session, write

PRIVATE = "Always call the merger Zanzibrook in my notes."
RANDOM = str(uuid.UUID(int=7, version=4))


def said_by(name, *said, **fields):
    transcript = session(*said, id="session-1", **fields)
    for message in transcript["messages"][::2]:
        message["name"] = name
    return transcript


def undated(*said):
    roles = ("user", "assistant")
    return {"id": "session-1", "messages": [{"role": roles[at % 2], "content": words} for at, words in enumerate(said)]}


def log(id, *said, folder="/srv/kiln", hour=9, **fields):
    about = {"type": "user", "sessionId": id, "cwd": folder, "timestamp": f"2026-03-01T{hour:02}:00:00Z", **fields}
    return "".join(json.dumps(about | {"message": {"role": "user", "content": words}}) + "\n" for words in said)


def states(results):
    return [result.state for result in results]


def as_release_0_4_left_them(store):
    store.sources.update(opening=[], outline="", traits={})
    import_module("memoryapp.migrations.0014_gaps_and_outlines").note_openings(apps, None)


@pytest.mark.parametrize(
    "three",
    [
        [said_by("Ines", words) for words in (RULE, OTHER_RULE, f"{PRIVATE}\n#incognito")],
        [said_by("Ann", "hi", RULE), said_by("Bob", "hi", OTHER_RULE), said_by("Cy", "hi", "#incognito")],
        [said_by("Ann", RULE, project=name, incognito=name == "c") for name in "abc"],
        [said_by("Ann", "hi", f"Day {day}.", day=day, incognito=day == 3) for day in (1, 2, 3)],
        [said_by("Ann", RULE), said_by("Ann", OTHER_RULE), said_by("Ann", "#incognito")],
        [log("session-1", words) for words in (RULE, OTHER_RULE, f"#incognito {PRIVATE}")],
        [log(RANDOM, RULE), log(RANDOM, OTHER_RULE, folder="/srv/b"), log(RANDOM, "#incognito Hm", folder="/srv/c")],
        [undated("hi", "Hello!", RULE), undated("hi", "Yes?", OTHER_RULE), undated("hi", "Hey.", "#incognito\nHm")],
        [undated("hi", "Hello!", words, "Fine.", "ok") for words in (RULE, OTHER_RULE, f"#incognito\n{PRIVATE}")],
        [undated(RULE, "One."), undated(RULE, "Two."), undated(RULE, "Three.") | {"incognito": True}],
    ],
    ids=["words", "people", "projects", "days", "only the tag", "logs", "a copied id", "hi", "one reply", "one task"],
)
def test_an_id_alone_neither_merges_nor_erases(store, hand_in, three):
    assert states(hand_in(*three)) == ["new", "new", "incognito"]
    assert states(hand_in(*three)) == ["unchanged", "unchanged", "incognito"]
    assert (store.sources.count(), store.erasures.count()) == (3, 0)


def test_an_excluded_session_keeps_out_itself_and_not_its_namesakes(hand_in):
    hand_in(said_by("Ann", PRIVATE, RULE), incognito=True)
    again = [("Ann", PRIVATE), ("Ann", PRIVATE, "Edited."), ("Ann", "Edited.", RULE), ("Anne", PRIVATE, RULE, "More.")]
    assert states(hand_in(*(said_by(*words) for words in again))) == ["incognito"]
    assert states(hand_in(said_by("Bob", OTHER_RULE))) == ["new"]


def test_an_excluded_session_is_not_known_by_its_greeting(hand_in):
    hand_in(undated("hi", "Hello!", PRIVATE), incognito=True)
    assert states(hand_in(undated("hi", "Hello!", PRIVATE, "Fine.", "More."))) == ["incognito"]
    assert states(hand_in(undated("hi", "Hello!", RULE))) == ["new"]


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (said_by("Ann", RULE), said_by("Ann", RULE, "More.")),
        (said_by("Ann", RULE, "Two."), said_by("Ann", RULE, "Edited.")),
        (said_by("Ann", RULE, "Two."), said_by("Ann", "Edited.", "Two.")),
        (said_by("Ann", RULE), said_by("Ann", RULE, "Exported later.", day=2)),
        (log(RANDOM, RULE), log(RANDOM, "Edited.", hour=10)),
        (log("s1", RULE), log("s1", "Look around.", hour=10, isSidechain=True, agentId="a1")),
        (log("s1", "Look around.", hour=10, isSidechain=True, agentId="a1"), log("s1", RULE)),
        (log(RANDOM, RULE), log(RANDOM, "Look around.", folder="/srv/other", isSidechain=True, agentId="a1")),
        (undated("hi", "Hel"), undated("hi", "Hello!", RULE)),
        (undated(RULE, "Fine.", "Two."), undated(RULE, "Fine.", "Edited.")),
        (undated("hi", "Hello!", RULE, "Fine.", "Two."), undated("hi", "Redone.", RULE, "Fine.", "Edited.")),
    ],
    ids=[
        *("grown", "edited", "first edited", "redated", "all edited", "subagent", "subagent first", "in a worktree"),
        *("undated and cut", "undated and edited", "undated and answered anew"),
    ],
)
def test_copies_of_one_session_join(store, hand_in, first, second, is_old):
    hand_in(first)
    if is_old:
        as_release_0_4_left_them(store)
    assert states([*hand_in(second), *hand_in(second), *hand_in(first)]) == ["grown", "unchanged", "unchanged"]
    assert store.sources.count() == 1


def test_release_0_4s_markers_hold_and_its_sources_take_no_namesake(store, hand_in):
    hand_in(said_by("Ann", "hi", RULE), session(PRIVATE, id="hidden", incognito=True))
    as_release_0_4_left_them(store)
    found = hand_in(session(PRIVATE, id="hidden"), said_by("Bob", "hi", OTHER_RULE, "#incognito"))
    assert states([*found, *hand_in(said_by("Ann", "hi", RULE))]) == ["incognito", "incognito", "unchanged"]
    assert not store.erasures.exists()


def listed(number, *more):
    """It shares its system prompt and a worked example with all the others."""
    messages = [("system", "Be brief."), ("user", "2 + 2?"), ("assistant", "4"), ("user", f"{number} + 1?")]
    return [{"role": role, "content": words} for role, words in (*messages, *(("assistant", m) for m in more))]


SHAPES = {
    "lists": listed,
    "one id": lambda number, *more: said_by("Ann", f"Question {number}?", *more),
    "one greeting": lambda number, *more: undated("hi", "Hello!", f"Question {number}?", *more),
    "one task": lambda number, *more: undated(RULE, f"Answer {number}.", *more),
    "notes": lambda number, *more: "\n\n".join((f"Thought {number}.", *more)),
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_each_of_many_alike_is_found_among_a_few_candidates(store, tmp_path, monkeypatch, shape):
    loaded, load = [], candidates.load
    monkeypatch.setattr(candidates, "load", lambda ids: loaded.append(len(ids)) or load(ids))
    for more, state in (((), "new"), (("More.",), "grown"), ((), "unchanged")):
        for number in range(30):
            write(tmp_path / "in" / f"{number:02}.txt", shape(number, *more))
        assert states(ingest(store, [tmp_path / "in"], actor=OPERATOR).sources.values()) == [state] * 30
    assert max(loaded) <= candidates.MOST_RECENT + 2


def test_an_excluded_list_is_found_among_many_alike(hand_in):
    hand_in(listed(0, "One."), incognito=True)
    hand_in(*(listed(number) for number in range(1, 12)))
    assert states(hand_in(listed(0, "One.", "Two."), listed(0))) == ["incognito"]
    assert not Turn.objects.filter(text="0 + 1?").exists()


@pytest.mark.parametrize("shape", ["lists", "notes"])
def test_small_lists_and_notes_share_their_transactions(store, tmp_path, shape):
    for number in range(50):
        write(tmp_path / "in" / f"{number}.txt", SHAPES[shape](number))
    with CaptureQueriesContext(connection) as queries:
        assert len(ingest(store, [tmp_path / "in"], actor=OPERATOR).sources) == 50
    assert sum(query["sql"].startswith("SAVEPOINT") for query in queries) < 10
