"""In a shared store, a session's summary, title and passages belong to its own people and the owners."""

import json

import pytest

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.tokens import issue_token
from memoryapp.core.errors import NotFound
from memoryapp.privacy.sharing import set_shared
from memoryapp.serving.export import export
from reviewapp.agents.local import LocalMemory
from reviewapp.review.decisions import approve_all
from tests.support.helpers import RULE, session

TITLE, REQUEST, CLOSING = "Heron resignation", "Can you draft my heron resignation letter?", "The heron letter is done."


def all_served(memory, question="heron"):
    pages = memory.list_pages()
    paths = [page["path"] for page in pages] + ["_index.md"] * bool(pages)
    texts = [memory.read_page(path)["text"] for path in paths]
    found = [memory.recall(question, deep=True), memory.grep("."), memory.opening_note()]
    return json.dumps([pages, texts, found]).lower()


def agent_of(store, name="", **options):
    return LocalMemory.of_token(issue_token(store, actor=OPERATOR, member=name, **options)[0])


@pytest.fixture
def source(store, script, hand_in, dream_over, user_with):
    transcript = session(f"preference: {RULE}", REQUEST, title=TITLE, project="heronry")
    transcript["messages"][-1]["content"] = CLOSING
    [result] = hand_in(transcript, actor=Actor.of(user_with("member", "ada")))
    user_with("member", "bo")
    dream_over()
    approve_all(store, actor=OPERATOR)
    return result.source


def has_session(served):
    return any(words.lower() in served.lower() for words in (TITLE, REQUEST, CLOSING))


def test_only_its_own_people_and_the_owners_are_served_a_session(store, source, user_with, tmp_path):
    user_with("owner", "olga"), user_with("reviewer", "rex")
    readers = {name: agent_of(store, name) for name in ("ada", "bo", "olga", "")}
    readers |= {"rex": agent_of(store, "rex", role="reviewer"), "local": LocalMemory.on_this_machine(store)}
    served = {name: all_served(memory) for name, memory in readers.items()}
    assert {name for name, text in served.items() if has_session(text)} == {"ada", "olga"}
    assert all(RULE.lower() in text for text in served.values())
    assert readers["bo"].grep("heron resignation")["count"] == 0
    with pytest.raises(NotFound):
        readers["bo"].trace(store.entryrevisions.get(kind="session").entry_id)
    assert not [name for name in export(store, tmp_path / "out", actor=OPERATOR) if name.startswith("sessions/")]


def test_sharing_opens_it_to_the_store_until_that_is_taken_back(store, source):
    ada, colleague = Actor.of(source.handed_in_by), agent_of(store, "bo")
    assert not has_session(all_served(colleague))
    with pytest.raises(NotFound):
        set_shared(store, [source], True, actor=Actor.of(colleague.actor.user))
    assert set_shared(store, [source], True, actor=ada) == [source.pk]
    assert REQUEST.lower() in all_served(colleague)
    assert has_session(all_served(agent_of(store)))
    set_shared(store, [source], False, actor=ada)
    assert not has_session(all_served(colleague))


def test_a_session_stays_private_when_its_member_has_left(store, source):
    store.memberships.all().delete()
    assert not has_session(all_served(agent_of(store)))


def test_tokens_with_no_member_keep_their_sessions_apart_only_in_a_team(store, script, hand_in, dream_over, user_with):
    laptop, desktop = agent_of(store), agent_of(store)
    hand_in(session(REQUEST, title=TITLE), actor=laptop.actor)
    dream_over()
    approve_all(store, actor=OPERATOR)
    assert has_session(all_served(desktop))
    user_with("member")
    assert (has_session(all_served(laptop)), has_session(all_served(desktop))) == (True, False)


def test_the_console_shows_a_colleague_nothing_of_it(store, source, client):
    summary = store.entryrevisions.get(kind="session")
    claim = store.entryrevisions.get(kind="preference").entry_id
    paths = ["", "?q=heron", "?kind=session", "pages/", "graph/", f"entries/{claim}/", f"entries/{summary.entry_id}/"]
    paths += [f"pages/{summary.page.removesuffix('.md')}/", f"graph/?page={summary.page}", "sources/"]

    def pages_with_it(name):
        client.force_login(store.memberships.get(user__username=name).user)
        return [path for path in paths if has_session(client.get(f"/s/default/{path}").text)]

    assert pages_with_it("bo") == []
    assert {"", "?q=heron", paths[-3], paths[-4]} <= set(pages_with_it("ada"))
    client.post(f"/s/default/sources/{source.pk}/share/")
    assert "" in pages_with_it("bo")


def test_the_command_shares_and_lists(source, cli):
    assert cli("share", source.pk, "--json").json == {"changed": [source.pk], "shared": [source.pk]}
    assert TITLE in cli("share").out
    assert cli("share", source.pk, "--remove", "--json").json == {"changed": [source.pk], "shared": []}
    assert cli("share", 99).status == 1
