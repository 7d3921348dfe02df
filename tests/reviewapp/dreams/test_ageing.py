"""Ageing, the cap, changed documents, feedback, pages and recurring questions."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from memoryapp.access.permissions import OPERATOR, SCHEDULE
from memoryapp.core.entry_state import Page
from memoryapp.core.transcripts import Role
from memoryapp.editing.commit import commit_version
from memoryapp.ingest.files import ingest
from memoryapp.privacy.typed_text import FEEDBACK, write_source
from memoryapp.rows.revisions import list_entries
from memoryapp.wiki.page_moves import clear_of, skill_page
from memoryapp.wiki.skills import trigger
from reviewapp.auditing.verification import verify_store
from reviewapp.dreams import ageing
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve_all, pending_changes, reject
from tests.support.helpers import session, tree, write
from tests.support.scripting import memory, ops
from workers.runner import finish_dream

FACTS = ["Fir is a tree.", "Tokens last an hour.", "The relay is in Dublin."]


def give_feedback(store, entry, verdict, *, actor, note=""):
    cited = write_source(store, note or f"It {verdict}.", actor=actor, format=FEEDBACK, role=Role.HUMAN)
    store.feedback.create(entry_id=entry.id, verdict=verdict, source_id=cited.source, has_note=bool(note))


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2026, 6, 1, 12, tzinfo=UTC)) as clock:
        yield clock


@pytest.fixture
def later(store, clock):
    """The changes of a night with nothing unread, so many days on."""

    def later(days=1):
        clock.shift(timedelta(days=days))
        if dream := start_dream(store, actor=SCHEDULE):
            finish_dream(dream)
            assert (dream.state, dream.error) == ("done", "")
        return list(dream.changes.order_by("pk")) if dream else []

    return later


@pytest.fixture
def remember(store, night, clock):
    def remember(*said, **fields):
        night(*said, **fields)
        approve_all(store, actor=OPERATOR)
        return list_entries(store)

    return remember


def test_what_goes_unconfirmed_turns_stale_and_then_expires(store, remember, later):
    remember(f"fact: {FACTS[0]}", title="Trees")
    assert later(89) == []  # its age counts from its approval, not from when it was said
    [stale] = later(2)
    assert (stale.op, stale.risk, later(5)) == ("stale", "low", [])
    approve_all(store, actor=OPERATOR)
    assert (memory(store)[FACTS[0]], later(89)) == ("stale", [])
    assert ops(later(2)) == ["expire"]
    approve_all(store, actor=OPERATOR)
    project(store)
    assert (memory(store), verify_store(store)) == ({FACTS[0]: "expired", "Trees": "active"}, [])
    assert "knowledge/general" not in tree(store.repository)["_index.md"]


def test_pins_decisions_and_rules_do_not_age(store, remember, later):
    pinned, *_ = remember(
        f"fact: {FACTS[0]}", "decision: We ship weekly.", "preference: Be brief.", "lesson: Never use sudo."
    )
    commit_version(store, actor=OPERATOR, entries=[replace(pinned, is_pinned=True)])
    assert later(1000) == []


def test_ageing_is_spread_over_nights_and_waits_for_review(store, remember, later, monkeypatch):
    monkeypatch.setattr(ageing, "EACH_NIGHT", 2)
    remember(*(f"fact: {text}" for text in FACTS))
    assert (len(later(91)), later(1)) == (2, [])
    approve_all(store, actor=OPERATOR)
    assert len(later(1)) == 1


def test_a_rejected_stale_mark_confirms_the_entry_for_as_long_again(store, remember, later, night):
    remember("procedure: Deploy: run `ship it`. // It worked.")
    reject(store, [later(91)[0].pk], actor=OPERATOR)
    assert (later(89), store.blocks.count(), ops(later(2))) == ([], 0, ["stale"])
    night("procedure: Deploy: run `ship it`.")
    assert ops(pending_changes(store)) == ["reinforce"]


def test_over_the_cap_the_lightest_expire(store, remember, later):
    entries = remember(*(f"fact: {text}" for text in FACTS))
    commit_version(store, actor=OPERATOR, entries=[replace(entries[1], weight=0.5)])
    type(store).objects.update(most_entries=2)
    assert [(change.op, change.cause, change.text) for change in later()] == [("expire", "cap", FACTS[1])]
    assert later() == []


def test_a_changed_document_flags_what_rests_on_it(store, script, later, tmp_path):
    def hand_in(*paragraphs):
        ingest(
            store, [write(tmp_path / "notes.md", "\n\n".join(f"fact: {each}" for each in paragraphs))], actor=OPERATOR
        )

    hand_in(*FACTS, "The port is 1.")
    later()
    approve_all(store, actor=OPERATOR)
    hand_in(*FACTS[:2], "The port is 2.")
    assert {(change.op, change.text) for change in later()} == {("supersede", "The port is 2."), ("stale", FACTS[2])}
    reject(store, [store.changes.get(op="stale").pk], actor=OPERATOR)
    hand_in(FACTS[0], "The port is 2.")  # no new turn, only one fewer
    assert [(change.cause, change.risk, change.text) for change in later()] == [("document", "high", FACTS[1])]


def test_feedback_becomes_an_episode_a_weight_or_a_stale_mark(store, remember, later):
    procedure, helpful, wrong = remember("procedure: Deploy: run `ship it`.", *(f"fact: {text}" for text in FACTS[:2]))
    give_feedback(store, procedure, "failed", actor=OPERATOR, note="It needs a login first.")
    give_feedback(store, helpful, "helped", actor=OPERATOR)
    give_feedback(store, wrong, "wrong", actor=OPERATOR)
    assert (list_entries(store), sorted(ops(later())), later()) == (
        [procedure, helpful, wrong],
        ["reinforce"] * 2 + ["stale"],
        [],
    )
    give_feedback(store, helpful, "helped", actor=OPERATOR)
    assert (len(later()), pending_changes(store).count()) == (1, 3)
    approve_all(store, actor=OPERATOR)
    after = list_entries(store)
    assert [(each.weight, each.status) for each in after] == [(0.8, "active"), (1.44, "active"), (0.5, "stale")]
    assert after[0].episodes == ("Reported that it failed: It needs a login first.",)
    assert (after[0].confirmed_at == procedure.confirmed_at, after[1].confirmed_at > helpful.confirmed_at) == (
        True,
        True,
    )
    project(store)
    assert verify_store(store) == []


def test_subjects_that_differ_in_form_share_a_page(remember):
    entries = remember(f"fact Backups: {FACTS[0]}", f"fact the backup: {FACTS[1]}", "fact: A backup takes long.")
    assert {entry.page for entry in entries} == {"knowledge/backups.md"}


def test_a_thing_that_is_named_often_gets_a_page_and_older_entries_move_there(store, remember, night):
    remember("fact: Invoices come from Heron.")
    said = ["fact: We pay Heron monthly.", "fact: Support at Heron is slow.", "fact: Our Heron login is shared."]
    assert {(change.op, change.page) for change in night(*said)} == {
        (op, "knowledge/heron.md") for op in ("add", "move")
    }


def test_two_pages_of_one_name_are_merged_and_leave_a_pointer(store, remember, night):
    first, *_ = remember(*(f"fact backups: {text}" for text in FACTS))
    twin = Page("knowledge/backup.md", "Backup", "About backup")
    commit_version(store, actor=OPERATOR, entries=[replace(first, page=twin.path)], new_pages=[twin])
    assert (ops(night("hello")), night("hello again")) == (["merge"], [])
    approve_all(store, actor=OPERATOR)
    project(store)
    files = tree(store.repository)
    assert "MOVED TO [[knowledge/backups]]" in files[twin.path]
    assert all(text in files["knowledge/backups.md"] for text in FACTS)
    assert set(re.findall(r"^- \[\[(.+?)\]\]", files["_index.md"], re.M)) == {"knowledge/backup", "knowledge/backups"}


def test_each_member_of_a_team_gets_a_page_of_habits(night):
    night("preference: Be brief.")
    assert [change.page for change in night("preference: Use tabs.", by="Bo")] == ["notes/habits-bo.md"]


@pytest.mark.parametrize("name", ["ship", "Återställ databasen", "部署", "claude <b>code</b>", "x" * 80, "a_-_b"])
def test_a_skills_name_and_description_are_valid(name):
    page = skill_page(name)
    assert re.fullmatch(r"skills/(?!.*claude)(?=.{1,64}/)[a-z0-9]+(-[a-z0-9]+)*/SKILL\.md", page.path)
    assert re.fullmatch("[^<>]{1,1024}", trigger(page.name, "", []))
    assert (
        clear_of(skill_page("部署"), {page.path: page for page in [skill_page("测试")]}).path != skill_page("测试").path
    )


def test_a_question_asked_in_three_sessions_is_proposed_with_its_answer(store, script, dream_over):
    asked = ["What is the staging jump host?", "hi. whats the staging jump host", "Which is the jump host for staging?"]
    sessions = [session(text, "What is wrong with this test?", id=text, day=day) for day, text in enumerate(asked, 1)]
    [answer] = dream_over(*sessions[:2], session("fact: The staging jump host is hop.example.", id="answer"))
    [question] = dream_over(sessions[2])
    assert (question.text, question.evidence.count()) == (f"Ines keeps asking: {asked[0]}", 3)
    assert question.links == [["answer", answer.entry_id]]
    reject(store, [question.pk], actor=OPERATOR)
    assert dream_over(session(asked[1], id="again", day=9)) == []
