"""What a person takes back is not served by way of the agent's echo of it."""

from importlib import import_module

import pytest
from django.apps import apps

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.speakers import link_speaker
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.editing.by_hand import Edit, edit_entries
from memoryapp.erasure import requests
from memoryapp.erasure.forget import forget, restore
from memoryapp.erasure.previews import preview
from memoryapp.erasure.receipts import Receipt
from memoryapp.models import Closure
from memoryapp.privacy.closures import closures_in_force, reopen
from memoryapp.recall import recall
from memoryapp.serving.export import export
from memoryapp.serving.visibility import Scope
from reviewapp.auditing.verification import verify_store
from reviewapp.review.decisions import approve, approve_all, reject
from reviewapp.review.undoing import undo
from tests.memoryapp.erasure.support import entry_with, erase_entry, erase_words, everything
from tests.memoryapp.privacy.test_private_sessions import agent_of, all_served
from tests.reviewapp.agents.support import contents
from tests.support.helpers import ROOT, RULE, session

CLAIM, ECHO = "I have asthma and see Dr. Okafor for it.", "Given your asthma, ask Okafor about the cat."
ASKED = "asthma Okafor cat"


def echoed(claim=CLAIM, echo=ECHO, *, id="s1", title="A cat, given asthma", **fields):
    transcript = session(f"fact: {claim}", f"preference: {RULE}", id=id, title=title, **fields)
    transcript["messages"][-1]["content"] = echo
    return transcript


@pytest.fixture
def change(script, dream_over):
    return next(change for change in dream_over(echoed()) if change.text == CLAIM)


def approved(store, change):
    approve_all(store, actor=OPERATOR)
    assert "given your asthma" in all_served(agent_of(store), ASKED)
    return change.entry_id


WAYS = {
    "forgotten": lambda store, change: forget(store, [approved(store, change)], actor=OPERATOR),
    "erased": lambda store, change: erase_entry(store, approved(store, change)),
    "erased as words": lambda store, change: (approved(store, change), erase_words(store, "I have asthma")),
    "corrected": lambda store, change: edit_entries(
        store, {approved(store, change): Edit("I am well.")}, actor=OPERATOR
    ),
    "private": lambda store, change: reject(store, [change.pk], actor=OPERATOR, reason="private"),
    "reworded": lambda store, change: approve(store, [change.pk], actor=OPERATOR, text="I avoid pets."),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_session_is_closed_until_a_person_reopens_it(store, change, way, cli, client, user_with, tmp_path):
    WAYS[way](store, change)
    approve_all(store, actor=OPERATOR)
    export(store, tmp_path / "out", actor=OPERATOR)
    client.force_login(user_with("owner"))
    memory = agent_of(store)
    pages = [client.get(f"/s/default/{path}").text for path in ("", "pages/", "?q=cat")]
    commands = [cli("entries").out, cli("recall", ASKED, "--deep").out]
    served = [all_served(memory, ASKED), str(contents(tmp_path / "out")), *pages, *commands]
    # The filter lists the owner's sources by title, as the Sources page does.
    assert [text for text in served if "given your" in text.lower() or "given asthma</a>" in text] == []
    assert "asthma" not in served[0] + served[1] + str(commands)
    assert RULE.lower() in served[0]

    [closed] = {row["source"] for row in cli("reopen", "--json").json}
    assert "This session is closed" in client.get(f"/s/default/sources/{closed}/").text
    assert cli("reopen", closed).status == 0
    assert "ask okafor about the cat" in all_served(memory, ASKED)
    assert (cli("reopen", closed).status, verify_store(store)) == (1, [])


@pytest.mark.parametrize("way", WAYS)
def test_what_an_earlier_release_took_back_is_closed_on_upgrade(store, change, way):
    WAYS[way](store, change)
    closed = set(closures_in_force(store).values_list("source", flat=True))
    Closure.objects.all().delete()
    [path] = ROOT.glob("reviewapp/migrations/*_close_sessions.py")
    import_module(f"reviewapp.migrations.{path.stem}").close_sessions(apps, None)
    assert set(closures_in_force(store).values_list("source", flat=True)) == closed != set()


def test_an_ordinary_rejection_closes_nothing(store, change):
    reject(store, [change.pk], actor=OPERATOR, reason="Wrong")
    assert not closures_in_force(store)


def test_undoing_the_cause_reopens_it(store, change):
    WAYS["private"](store, change)
    undo(store, [change.pk], actor=OPERATOR)
    WAYS["forgotten"](store, change)
    restore(store, change.entry_id, actor=OPERATOR)
    assert "given your asthma" in all_served(agent_of(store), ASKED)


@pytest.mark.parametrize("way", ["forgotten", "erased", "private"])
def test_a_later_session_that_says_it_again_is_closed_too(store, change, dream_over, way):
    WAYS[way](store, change)
    dream_over(echoed(id="s2", day=2))
    approve_all(store, actor=OPERATOR)
    assert "asthma" not in all_served(agent_of(store), ASKED)


def test_a_colleague_cannot_reopen_what_a_member_forgot(store, script, hand_in, dream_over, user_with):
    uploader, ines = Actor.of(user_with("member", "bo")), Actor.of(user_with("member", "ines"))
    link_speaker(store, "ines", "Ines", actor=OPERATOR)
    source = hand_in(echoed(), actor=uploader)[0].source
    dream_over()
    approve_all(store, actor=OPERATOR)
    forget(store, [entry_with(store, "asthma").id], actor=ines)
    with pytest.raises(Forbidden, match="Only an owner"):
        reopen(store, source, actor=uploader)


def test_reopening_applies_to_the_causes_that_were_shown(store, change):
    WAYS["forgotten"](store, change)
    [closure] = closures_in_force(store)
    forget(store, [entry_with(store, "linter").id], actor=OPERATOR)
    with pytest.raises(DreamdeskError, match="It stays closed"):
        reopen(store, closure.source, actor=OPERATOR, seen=[closure.pk])


@pytest.mark.parametrize("is_one_dream", [False, True])
def test_an_old_value_comes_only_with_the_newer_one(store, script, dream_over, hand_in, is_one_dream):
    old, new = "The staging database listens on port 5433.", "The staging database now listens on port 6543."
    mention = session("Is 5433 still open to the staging box?", id="s0", title="A firewall check")
    hand_in(echoed(old, "Good, I will connect to fifty-four thirty-three.", title="Port 5433", day=2), mention)
    if not is_one_dream:
        dream_over()
        approve_all(store, actor=OPERATOR)
    dream_over(session(f"fact: {new}", id="s2", day=3))
    approve_all(store, actor=OPERATOR)

    for question in ("connect to fifty-four thirty-three", "Is 5433 open?"):
        passage = next(found for found in recall(store, question, deep=True) if hasattr(found, "turn"))
        assert [line.partition(": ")[2] for line in passage.episodes] == [new]
    assert "Port 5433" not in str([agent_of(store).list_pages(), agent_of(store).grep("5433")])
    assert recall(store, "fifty-four thirty-three", deep=True, scope=Scope(kinds=("session",))) == []


def test_an_erasure_is_not_verified_while_its_rare_names_remain(store, change, cli):
    approved(store, change)
    names = cli("erase", change.entry_id, "--preview", "--json").json["names"]
    source = store.sources.get().pk
    assert names == [
        {"name": name, "sources": [{"source": source, "turns": [3]}], "entries": []} for name in ("asthma", "Okafor")
    ]
    done = cli("erase", change.entry_id, "--yes", "--json")
    assert (done.status, done.json["verified"], done.json["outcome"]) == (0, False, "names_remain")
    assert (f"Okafor: source {source} turn 3" in done.err, "Okafor" in done.out) == (True, False)
    assert erase_words(store, "Okafor", "asthma").outcome == "verified"


def test_its_names_can_go_with_it_and_are_not_blocked(store, change, cli, hand_in):
    approved(store, change)
    assert cli("erase", change.entry_id, "--with-names", "--yes", "--json").json["verified"] is True
    assert [word for word in ("asthma", "okafor") if word in everything(store)] == []
    hand_in(session("My neighbour's asthma is worse.", id="s2"))
    assert "asthma" in everything(store)


def test_a_phrase_offers_its_own_names_only(store, change):
    approved(store, change)
    offers = preview(requests.of_phrases(store, ["see Dr. Okafor"], actor=OPERATOR)).offers
    assert [offer.words for offer in offers] == ["Okafor"]


def test_a_member_takes_no_name_out_of_a_colleagues_session(store, script, hand_in, dream_over, user_with):
    ada, bo = (Actor.of(user_with("member", name)) for name in ("ada", "bo"))
    hand_in(echoed(), actor=ada)
    hand_in(session("Is Okafor in today?", id="s2"), actor=bo)
    dream_over()
    approve_all(store, actor=OPERATOR)
    asked = requests.of_entries(store, [entry_with(store, "Dr. Okafor").id], actor=ada)
    assert Receipt(requests.erase(requests.with_names(asked, ["asthma", "Okafor"]))).outcome == "names_remain"
    assert ("asthma" in everything(store), "is okafor in today" in everything(store)) == (False, True)


def test_the_console_erases_what_it_showed_with_the_names_ticked(store, change, client, user_with):
    client.force_login(user_with("owner"))
    path = f"/s/default/erase/?entry={approved(store, change)}"
    stale = {f"seen-{store.pk}": client.get(path).context["seen"].stamp}
    edit_entries(store, {change.entry_id: Edit("I have mild asthma and see Dr. Okafor.")}, actor=OPERATOR)
    refused = client.post(path, stale, follow=True)
    assert ("Nothing was erased" in refused.text, store.erasures.count()) == (True, 0)

    form = {f"seen-{store.pk}": refused.context["seen"].stamp, f"name-{store.pk}": "Okafor"}
    receipt = client.post(path, form, follow=True)
    assert ("Not verified" in receipt.text, "asthma" in receipt.text, "Okafor" in receipt.text) == (True, True, False)
    client.force_login(user_with("auditor"))
    assert "asthma" not in client.get(receipt.redirect_chain[-1][0]).text
