from dataclasses import replace

import pytest

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.speakers import link_speaker
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.enums import Kind, Status, Trust
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.editing.by_hand import Edit, Stale, add_entries, edit_entries, pin_entries
from memoryapp.editing.commit import commit_version
from memoryapp.entries.entry_history import entry_history
from memoryapp.privacy.blocklist import block
from memoryapp.recall import recall
from memoryapp.rows.revisions import find_entry, list_entries
from reviewapp.auditing.verification import verify_store
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve
from tests.support.helpers import OTHER_RULE, RULE, session, tree

FACT = "Staging runs on port 8443."


@pytest.fixture
def owner(user_with):
    return Actor.of(user_with("owner", "olga"))


@pytest.fixture
def approved(store, dream_over):
    """Two of Ines's rules, from a session that the operator handed in."""
    approve(store, [change.pk for change in dream_over(session(RULE, OTHER_RULE))], actor=OPERATOR)
    return sorted(list_entries(store), key=lambda entry: entry.text)


def test_added_entries_are_one_version_and_their_own_sources(store, owner):
    first, second = add_entries(store, [FACT, "Backups are nightly."], actor=owner, project="atlas", pinned=True)
    assert list(store.versions.values_list("actor", "cause"))[1:] == [("olga", "edit")]
    [cited] = find_entry(store, first.id).evidence
    assert (cited.quote, store.sources.get(pk=cited.source).person, first.trust) == (FACT, "olga", Trust.PERSON)
    assert first.sources != second.sources
    assert [entry.text for entry in recall(store, "staging port")] == [FACT]
    project(store)
    assert FACT in tree(store.repository)["knowledge/atlas.md"]
    assert verify_store(store) == []
    assert start_dream(store, actor=OPERATOR) is None


def test_adding_the_same_again_makes_no_version(store, owner):
    assert len(add_entries(store, [FACT, FACT.upper()], actor=owner)) == 1
    assert (add_entries(store, [FACT], actor=owner), store.versions.count(), store.sources.count()) == ([], 2, 1)


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({}, "knowledge/general.md"),
        ({"kind": Kind.PREFERENCE}, "notes/preferences.md"),
        ({"kind": Kind.PROCEDURE, "page": "Deploy"}, "skills/deploy/SKILL.md"),
        ({"page": "../../Ports & hosts"}, "knowledge/ports-hosts.md"),
    ],
)
def test_an_entry_goes_on_the_page_named_or_the_usual_one(store, owner, options, path):
    assert add_entries(store, [FACT], actor=owner, **options)[0].page == path


@pytest.mark.parametrize(("text", "cause"), [(" \n", "is empty"), ("long " * 101, "Shorten it to 500")])
def test_one_bad_entry_adds_none(store, owner, text, cause):
    with pytest.raises(DreamdeskError, match=f"Entry 2 of 2.*{cause}"):
        add_entries(store, [FACT, text], actor=owner)
    assert (store.sources.count(), store.versions.count()) == (0, 1)


def test_typed_words_lose_their_secrets_and_cannot_bring_back_erased_ones(store, owner):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    [entry] = add_entries(store, [f"The token is {secret}."], actor=owner)
    assert secret not in entry.text + store.sources.get().turns.get().text
    block(store, "Project Kingfisher", "erased", 1)
    with pytest.raises(DreamdeskError, match="forgotten or erased"):
        edit_entries(store, {entry.id: Edit("We call it project kingfisher.")}, actor=owner)


def test_an_edit_replaces_the_words_and_their_source(store, owner, approved):
    old, other = approved
    edit_entries(store, {old.id: Edit("Run `ruff` before each commit."), other.id: Edit(other.text)}, actor=owner)
    new = find_entry(store, old.id)
    assert [cited.quote for cited in new.evidence] == [new.text] == ["Run `ruff` before each commit."]
    assert find_entry(store, other.id) == other
    assert RULE not in [entry.text for entry in recall(store, "linter commit")]
    told = [
        (each.what, each.version.actor, each.earlier and each.earlier.text) for each in entry_history(store, old.id)
    ]
    assert told == [("reworded", "olga", RULE), ("approved", "operator", None)]
    project(store)
    assert verify_store(store) == []


def test_episodes_keep_their_quotes_until_the_last_is_removed(store, owner, approved):
    bundle = approved[0].with_episodes(dict.fromkeys(("It failed.", "It worked."), approved[0].sources[0]))
    commit_version(store, actor=OPERATOR, entries=[bundle])
    [once] = edit_entries(store, {bundle.id: Edit("Lint.", without_episodes=[0])}, actor=owner)
    assert (once.sourced_episodes, len(once.evidence)) == ({"It worked.": bundle.sources[0]}, 2)
    [twice] = edit_entries(store, {bundle.id: Edit("Lint first.", without_episodes=[0])}, actor=owner)
    assert [cited.quote for cited in twice.evidence] == ["Lint first."]


def test_moving_a_pages_last_entries_leaves_a_pointer(store, owner, approved):
    edit_entries(store, {entry.id: Edit(page="Git habits") for entry in approved}, actor=owner)
    project(store)
    assert "MOVED TO [[notes/git-habits]]" in tree(store.repository)[approved[0].page]
    assert find_entry(store, approved[0].id).evidence == approved[0].evidence


def test_a_stale_edit_is_refused_whole_and_names_who_came_first(store, owner, approved):
    (first, second), seen = approved, store.version
    edit_entries(store, {second.id: Edit("Push to main only.")}, actor=owner, seen=seen)
    with pytest.raises(Stale, match=f"olga changed entry {second.id}"):
        edit_entries(store, {first.id: Edit("Lint."), second.id: Edit("Push.")}, actor=OPERATOR, seen=seen)
    assert find_entry(store, first.id) == first
    assert edit_entries(store, {first.id: Edit("Lint.")}, actor=OPERATOR, seen=seen)


def test_pinning_twice_makes_one_version_and_confirms_what_was_stale(store, owner, approved):
    commit_version(store, actor=OPERATOR, entries=[replace(approved[0], status=Status.STALE)])
    ids, before = [entry.id for entry in approved], store.version
    assert [len(pin_entries(store, ids, actor=owner)) for _ in range(2)] == [2, 0]
    assert {(entry.is_pinned, entry.status) for entry in list_entries(store)} == {(True, Status.ACTIVE)}
    assert store.version == before + 1


def test_what_is_past_or_in_another_store_cannot_be_changed(store, owner, approved):
    commit_version(store, actor=OPERATOR, entries=[replace(approved[0], status=Status.EXPIRED)])
    with pytest.raises(DreamdeskError, match="is expired"):
        pin_entries(store, [approved[0].id], actor=owner)
    with pytest.raises(NotFound):
        pin_entries(ensure_store("other"), [approved[1].id], actor=OPERATOR)


def test_a_member_changes_only_what_is_their_own_or_about_them(store, owner, approved, user_with):
    ines, max_ = (Actor.of(user_with("member", name)) for name in ("ines", "max"))
    link_speaker(store, "ines", "Ines", actor=owner)
    [fact] = add_entries(store, [FACT], actor=owner)
    assert edit_entries(store, {approved[0].id: Edit("Lint before pushing.")}, actor=ines)
    for actor, ids in ((max_, [approved[1].id]), (ines, [approved[1].id, fact.id])):
        with pytest.raises(Forbidden):
            pin_entries(store, ids, actor=actor)
    assert not any(entry.is_pinned for entry in list_entries(store))


def test_a_member_adds_only_about_themselves(store, user_with):
    member = Actor.of(user_with("member", "max"))
    [own] = add_entries(store, ["Keep answers short."], actor=member, kind=Kind.READING_STYLE)
    assert own.person == "max"
    for options in ({"kind": Kind.DECISION}, {"kind": Kind.PREFERENCE, "person": "Ines"}):
        with pytest.raises(Forbidden):
            add_entries(store, [FACT], actor=member, **options)
    with pytest.raises(DreamdeskError, match="Only an owner"):
        edit_entries(store, {own.id: Edit(kind=Kind.DECISION)}, actor=member)


@pytest.mark.parametrize("role", ["reviewer", "auditor"])
def test_others_change_nothing_even_about_themselves(store, approved, user_with, role):
    actor = Actor.of(user_with(role, "ines"))
    with pytest.raises(Forbidden):
        edit_entries(store, {approved[0].id: Edit("Lint.")}, actor=actor)
    with pytest.raises(Forbidden):
        add_entries(store, [FACT], actor=actor, kind=Kind.PREFERENCE)


def test_the_commands(store, cli):
    [entry] = cli("add", FACT, "--project", "atlas", "--json").json["entries"]
    assert cli("edit", entry, "--text", "Staging runs on port 9443.", "--json").json["version"] == 3
    assert cli("pin", entry).out.startswith(f"Pinned entry {entry}")
    assert "9443. (" in tree(store.repository)["knowledge/atlas.md"]
    assert (cli("edit", entry).status, cli("pin", 999).status) == (2, 1)
