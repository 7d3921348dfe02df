import json

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.ingest.files import ingest
from memoryapp.models import Source, Turn
from memoryapp.rows.revisions import list_entries
from reviewapp.auditing.verification import verify_store
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve_all
from tests.support.helpers import RULE, git, session, write
from workers.runner import finish_dream, run_job

PRIVATE = "Always call the merger Zanzibrook in my notes."


@pytest.mark.parametrize(
    ("transcript", "options"),
    [
        (session(PRIVATE, title="Zanzibrook", project="Zanzibrook", incognito=True), {}),
        (session(PRIVATE, title="Zanzibrook"), {"incognito": True}),
        (session(PRIVATE, "One more thing.\n#Incognito"), {}),
    ],
)
def test_only_the_fact_of_an_incognito_session_is_kept(store, hand_in, transcript, options):
    [result] = hand_in(transcript, **options)
    assert (result.state, result.source.external_id) == ("incognito", "s1")
    assert "Zanzibrook" not in str(Source.objects.values().get())
    assert not Turn.objects.exists()
    assert start_dream(store, actor=OPERATOR) is None


@pytest.mark.parametrize("transcript", [session(PRIVATE), session(PRIVATE)["messages"]])
def test_sending_it_again_without_the_flag_does_not_bring_it_back(hand_in, transcript):
    hand_in(transcript, incognito=True)
    assert [each.state for each in hand_in(transcript)] == ["incognito"]
    assert not Turn.objects.exists()


def test_talk_about_the_tag_is_not_the_tag(hand_in):
    assert hand_in(session("What does #incognito do?"))[0].state == "new"


def test_a_dream_in_flight_cannot_publish_it(store, hand_in):
    hand_in(session(PRIVATE))
    dream = start_dream(store, actor=OPERATOR)
    run_job(store.jobs.get(task="analyze").pk)
    hand_in(session(PRIVATE, "#incognito"))
    finish_dream(dream)
    assert not store.changes.exists()


def test_an_entry_with_other_evidence_loses_only_this(store, hand_in, dream_over):
    dream_over(session(RULE), session(RULE, id="s2", day=2))
    approve_all(store, actor=OPERATOR)
    hand_in(session(RULE, incognito=True))
    project(store)
    [entry] = [entry for entry in list_entries(store) if entry.kind != "session"]
    assert [cited.external_id for cited in entry.evidence] == ["s2"]
    assert verify_store(store) == []


def test_a_session_that_turns_incognito_leaves_no_byte_behind(desk, tmp_path):
    path = write(tmp_path / "s.json", session("Help me plan Zanzibrook today", PRIVATE, title="Zanzibrook"))
    desk.json("ingest", path, write(tmp_path / "kept.json", session(RULE, id="s2")))
    desk.json("dream")
    desk.json("approve", "--all")
    assert "Zanzibrook" in str(desk.json("recall", "merger"))
    with desk.up():
        desk.json("ingest", write(path, json.loads(path.read_text()) | {"incognito": True}))
        assert b"zanzibrook" not in desk.stored_bytes()
    assert [entry["text"] for entry in desk.json("recall", "linter merger")] == [RULE]
    assert desk.json("verify") == {"findings": []}


def test_a_short_incognito_file_does_not_take_a_longer_one_with_it(store, hand_in):
    chat = session("hi", RULE)["messages"]
    hand_in(f"# Notes\n\n{RULE}\n", chat)
    hand_in("# Notes\n#incognito", [*chat[:2], {"role": "user", "content": "#incognito"}])
    assert [each.state for each in hand_in(f"# Notes\n\n{RULE}\n", chat)] == ["unchanged", "unchanged"]


def chat(*said):
    """A list of messages, with no id and no date."""
    turns = [{"role": ("user", "assistant")[at % 2], "content": words} for at, words in enumerate(said)]
    return [{"role": "system", "content": "You are helpful."}, *turns]


@pytest.mark.parametrize("short", [(), ("hi",), ("hi", "Hello! How can I help?")])
def test_an_incognito_greeting_keeps_only_itself_out_of_others_that_begin_alike(hand_in, short):
    said = ("hi", "Hello! How can I help?", RULE, "Noted.", "Thanks.")
    hand_in([*chat(*short), {"role": "user", "content": "#incognito"}])
    sent = [hand_in(chat(*turns))[0].state for turns in (said[:4], said[:4], said, short)]
    assert sent == ["new", "unchanged", "grown", "incognito"]
    assert [turn.text for turn in Turn.objects.exclude(role="injected").order_by("number")] == [*said[len(short) :]]


@pytest.mark.parametrize(
    "short", [(PRIVATE,), ("hi", "Hello!", PRIVATE), ("I have asthma",), ("Asthma?", "Well. " * 20)]
)
def test_an_undated_incognito_session_that_said_something_stays_out_as_it_grows(hand_in, short):
    hand_in(chat(*short), incognito=True)
    assert [result.state for result in hand_in(chat(*short, "And so on."))] == ["incognito"]


def test_an_incognito_document_stays_out_when_moved_and_then_rewritten(store, tmp_path):
    ingest(store, [write(tmp_path / "a.md", PRIVATE)], actor=OPERATOR, incognito=True)
    for text in (PRIVATE, f"# Plans\n\n{PRIVATE}"):
        ingest(store, [write(tmp_path / "b.md", text)], actor=OPERATOR)
    assert not Turn.objects.exists()


def test_its_speaker_and_date_go_too_and_verify_waits_for_git(store, hand_in, dream_over):
    private = session("We decided to keep all money in cents.")
    private["messages"][0]["name"] = "Zanzibrook"
    dream_over(private, session("We decided to keep all money in cents.", id="s2", day=2))
    approve_all(store, actor=OPERATOR)
    hand_in(private | {"incognito": True})
    assert [fault.check for fault in verify_store(store)] == ["git"]
    project(store)
    assert "Zanzibrook" not in git(store.repository, "log", "--all", "--patch")
    assert [entry.person for entry in list_entries(store) if entry.kind == "decision"] == ["Ines"]


@pytest.mark.parametrize("tagged", [f"#incognito\n{PRIVATE}", f"{PRIVATE}\n#incognito", f"#incognito {PRIVATE}"])
def test_the_tag_written_into_a_session_without_an_id_takes_that_session(hand_in, tagged):
    for words in (PRIVATE, tagged, PRIVATE):
        hand_in(session(words)["messages"])
    assert ([source.state for source in Source.objects.all()], Turn.objects.count()) == (["incognito"], 0)
