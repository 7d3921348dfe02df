"""“What do you know about me?” gives the asker's entries, and nobody else's."""

import pytest

from memoryapp.access.permissions import OPERATOR, Actor, Grant, Right
from memoryapp.accounts.stores import grant_role
from memoryapp.core.enums import Kind, Trust
from memoryapp.models import SpeakerLink
from memoryapp.serving.visibility import Scope

ASKED = "What do you know about me?"
NURSE, SHORT, TWINS = "I'm a nurse.", "Keep answers short.", "The twins are four."


@pytest.fixture
def solo(memory):
    memory.commit(
        memory.draft(NURSE),
        memory.draft(TWINS),
        memory.draft(SHORT, kind=Kind.READING_STYLE),
        memory.draft("Staging is rebuilt on Sundays.", project="atlas"),
        memory.draft("Run `make test`.", kind=Kind.PROCEDURE),
    )
    return memory


def test_any_wording_gives_what_is_about_them_first_and_nothing_of_work(solo):
    for question in (ASKED, "who am I", "What's in my profile?", "Vad vet du om mig?", "你对我了解多少？"):
        *about, said = solo.ask(question)
        assert (set(about), said) == ({NURSE, SHORT}, TWINS)
    for question in ("What do you know about Kafka?", "Where is my data stored?", "Show me the summary"):
        assert solo.ask(question) == []


def test_a_wording_in_no_list_is_told_by_its_meaning(solo, embedder):
    assert len(solo.ask("Which things do you still remember regarding me?")) == 3


def test_the_kinds_take_turns(memory):
    memory.commit(memory.draft(NURSE), *(memory.draft(f"Likes {n}.", kind=Kind.PREFERENCE) for n in range(9)))
    assert NURSE in memory.ask(ASKED, top=2)


def test_a_profile_and_a_withholding_still_hold(solo):
    assert solo.ask(ASKED, scope=Scope(kinds=(Kind.READING_STYLE,))) == [SHORT]
    solo.store.withholdings.create(entry_id=solo.add("I have asthma.").id, cause="hold", cause_id=1)
    assert "I have asthma." not in solo.ask(ASKED)


def test_in_a_shared_store_each_gets_their_own_and_an_unknown_asker_none(memory):
    ana, bo = (grant_role(memory.store, name, "member", actor=OPERATOR) for name in ("ana", "bo"))
    SpeakerLink.objects.create(membership=bo, name="Bosse")
    memory.add(NURSE, source=memory.source(NURSE, handed_in_by=ana.user))
    memory.add(SHORT, kind=Kind.READING_STYLE, person="Bosse")
    memory.add("Bosse is on leave.", source=memory.source("Bosse is on leave.", handed_in_by=ana.user))
    assert memory.ask(ASKED, actor=Actor.of(ana.user), deep=True) == [NURSE]
    assert set(memory.ask(ASKED, actor=Actor.of(bo.user))) == {SHORT, "Bosse is on leave."}
    assert memory.ask(ASKED, actor=OPERATOR) == []
    assert memory.ask(ASKED, actor=Actor("agent", grant=Grant(memory.store.pk, frozenset([Right.READ]), 1))) == []


def test_a_guest_is_not_the_asker_and_of_two_speakers_neither_is(memory):
    memory.add(NURSE, person="Jo", source=memory.source(("human", "Jo", NURSE)))
    memory.add(
        "I'm a pilot.", person="Sam", source=memory.source(("human", "Sam", "I'm a pilot."), ("human", "Jo", ""))
    )
    assert memory.ask(ASKED) == [NURSE]
    memory.add("I fly gliders.", person="Sam", source=memory.source(("human", "Sam", "I fly gliders.")))
    assert memory.ask(ASKED) == []


def test_a_thing_that_only_sounds_like_the_asker_is_still_found(solo):
    page, profile = "The About Me page is rendered by bio.tsx.", "The user profile is cached in Redis."
    solo.commit(solo.draft(page, project="site"), solo.draft(profile, trust=Trust.TOOL))
    assert solo.ask("Which file renders the About Me page?")[0] == page
    assert solo.ask("user profile")[0] == profile
    assert profile not in solo.ask(ASKED)


def test_the_consoles_search_gives_each_member_their_own(memory, client):
    ana, bo = (grant_role(memory.store, name, "member", actor=OPERATOR).user for name in ("ana", "bo"))
    memory.add(TWINS, source=memory.source(TWINS, handed_in_by=ana))
    memory.add(SHORT, kind=Kind.READING_STYLE, source=memory.source(SHORT, handed_in_by=bo))
    client.force_login(ana)
    page = client.get("/s/default/", {"q": ASKED}).content.decode()
    assert (TWINS in page, SHORT in page) == (True, False)
