"""Search keys find an entry, are never served, and go with the words that they stand for. They are model-written."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR
from memoryapp.access.persons import Person
from memoryapp.accounts.tokens import issue_token
from memoryapp.core.person_names import SPEAKER
from memoryapp.editing.by_hand import Edit, edit_entries
from memoryapp.erasure import requests
from memoryapp.erasure.forget import forget, restore
from memoryapp.models import EntryRevision, Indexed
from memoryapp.recall import catch_up, recall
from memoryapp.rows.revisions import find_entry
from memoryapp.search import invalidation
from memoryapp.search.vectors import vectors_for
from memoryapp.serving.export import export
from reviewapp.auditing.packs import personal_pack
from reviewapp.auditing.verification import verify_store
from reviewapp.cases.previews import compare
from reviewapp.changes.operations import MOST_KEYS, Op
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve
from reviewapp.review.policy import set_policy
from reviewapp.review.undoing import undo
from tests.memoryapp.erasure.support import erase_words, everything
from tests.support.console_requests import signed_in
from tests.support.helpers import RULE, git
from tests.support.proposals import propose, remember

TEXT, KEYS = "伊内丝对花生过敏，也不喝咖啡。", ("Ines is allergic to peanuts", "what food must be avoided?")


@pytest.fixture
def keyed(store):
    return remember(store, TEXT, content={"keys": KEYS})


def found(store, question):
    return [entry.text for entry in recall(store, question)]


def keys_of(store, change):
    return find_entry(store, change.entry_id).keys


def reinforce(store, entry, *keys):
    return remember(store, None, op=Op.REINFORCE, target=entry, content={"keys": keys})


def test_keys_find_an_entry_by_their_words_also_in_a_preview(store):
    change = propose(store, TEXT, content={"keys": KEYS})
    preview = compare(store, "peanuts")
    assert (preview.now, [row.entry.text for row in preview.after]) == ([], [TEXT])
    approve(store, [change.pk], actor=OPERATOR)
    assert (found(store, "peanuts"), found(store, "deploys")) == ([TEXT], [])


def test_keys_find_an_entry_by_their_meaning_and_leave_its_own_vector_alone(memory, embedder):
    plain, entry = memory.add(RULE), memory.add(TEXT, keys=KEYS)
    fresh = vectors_for(memory.store, [plain, entry])
    assert memory.ask("any dietary restrictions, such as nuts?") == [TEXT]
    assert memory.ask("how do I rotate a matrix?") == []
    assert np.array_equal(vectors_for(memory.store, [plain, entry]), fresh)
    assert sorted(len(row.vector) / embedder.dimensions for row in Indexed.objects.all()) == [1, 2]
    memory.commit(entry.with_keys({"when the office opens": 0}))
    assert memory.ask("any dietary restrictions, such as nuts?") == []


def test_keys_are_never_served(store, keyed, cli, client, tmp_path):
    export(store, tmp_path / "out", actor=OPERATOR)
    project(store)
    token = {"authorization": f"Bearer {issue_token(store, actor=OPERATOR)[1]}"}
    routes = ("recall?q=peanuts", "grep?pattern=.", f"entries/{keyed.entry_id}/trace")
    answers = [client.get(f"/api/v1/stores/{store.name}/{route}", headers=token) for route in routes]
    assert [answer.status_code for answer in answers] == [200] * len(routes)
    served = [
        repr(recall(store, "peanuts")),
        *(repr(answer.json()) for answer in answers),
        *(repr(cli(*command, "--json").json) for command in (["entries"], ["recall", "peanuts"])),
        git(store.repository, "cat-file", "--batch-all-objects", "--batch"),
        "".join(path.read_text() for path in (tmp_path / "out").rglob("*.md")),
    ]
    assert [(TEXT in text, "allergic" in text) for text in served] == [(True, False)] * len(served)


def test_a_reviewer_and_a_download_show_keys(store):
    propose(store, TEXT, content={"keys": ("<b>peanuts</b>",), "about": ("Ines",)})
    page = signed_in(store).get(reverse("review", args=[store.name])).text
    assert [words for words in ("1 search key<", "&lt;b&gt;peanuts", "About Ines.") if words not in page] == []
    pack = zipfile.ZipFile(io.BytesIO(personal_pack(store, actor=OPERATOR, whole_store=True)))
    assert b"peanuts" in pack.read("changes.json")


def test_keys_are_sealed(store, keyed):
    project(store)
    assert verify_store(store) == []
    EntryRevision.objects.update(keys=["deploys", "passwords"])
    assert verify_store(store)


def test_a_repeat_adds_a_few_keys_and_an_undo_takes_them_back(store, keyed):
    first = reinforce(store, keyed, "WHAT food must be avoided?", "lunch")
    reinforce(store, keyed, *"abcdefghi")
    assert keys_of(store, keyed) == (*KEYS, "lunch", *"abcdefghi")[:MOST_KEYS]
    undo(store, [first.pk], actor=OPERATOR)
    assert (keys_of(store, keyed), found(store, "lunch")) == ((*KEYS, *"abcde"), [])


def test_a_policy_for_repeats_adds_no_keys(store, keyed):
    set_policy(store, actor=OPERATOR, classes=["repeats"])
    assert propose(store, None, Op.REINFORCE, keyed, content={"keys": ("lunch",)}).state == "approved"
    assert keys_of(store, keyed) == KEYS


def test_an_excluded_source_takes_its_keys_along(store, keyed):
    reinforce(store, keyed, "lunch")
    assert found(store, "peanuts") == [TEXT]
    requests.erase(requests.of_exclusion(store, keyed.evidence.get().source_id, actor=OPERATOR))
    assert (found(store, "peanuts"), found(store, "lunch"), invalidation.scan(store)) == ([], [TEXT], 0)
    assert "peanuts" not in everything(store)
    assert verify_store(store) == []


@pytest.mark.parametrize("erased", ["peanuts", "腰果蛋糕"])
def test_erased_words_go_from_keys_in_any_language(store, erased):
    entry = remember(store, TEXT, content={"keys": (*KEYS, "cashew cake"), "episodes": ("她吃了腰果蛋糕。",)})
    assert found(store, "cashew peanuts") == [TEXT]
    erase_words(store, erased)
    assert (keys_of(store, entry), found(store, "cashew peanuts"), invalidation.scan(store)) == ((), [], 0)
    assert "cashew" not in everything(store)


def test_the_scan_finds_an_index_row_made_from_keys_that_are_gone(store, keyed):
    catch_up(store)
    EntryRevision.objects.update(keys=[], key_sources=[])
    assert invalidation.scan(store) == 1


def test_keys_are_forgotten_and_restored_with_their_entry(store, keyed):
    forget(store, [keyed.entry_id], actor=OPERATOR)
    assert found(store, "peanuts") == []
    restore(store, keyed.entry_id, actor=OPERATOR)
    assert found(store, "peanuts") == [TEXT]


def test_words_that_were_forgotten_meanwhile_get_in_by_no_key(store):
    change = propose(store, TEXT, content={"keys": (KEYS[0], f"Remember: {RULE}")})
    forget(store, [remember(store, RULE).entry_id], actor=OPERATOR)
    approve(store, [change.pk], actor=OPERATOR)
    assert keys_of(store, change) == KEYS[:1]


@pytest.mark.parametrize("how", ["by hand", "in review", "in a repeat's review"])
def test_an_entry_is_not_found_by_what_a_person_took_out(store, how):
    change, shorter = propose(store, TEXT, content={"keys": KEYS}), "伊内丝不喝咖啡。"
    approve(store, [change.pk], actor=OPERATOR, text=shorter if how == "in review" else None)
    if how == "by hand":
        edit_entries(store, {change.entry_id: Edit(shorter)}, actor=OPERATOR)
    elif how != "in review":
        repeat = propose(store, None, Op.REINFORCE, change, content={"keys": KEYS})
        approve(store, [repeat.pk], actor=OPERATOR, text=shorter)
    assert (found(store, "peanuts"), found(store, "咖啡")) == ([], [shorter])


def test_a_reviewer_who_only_adds_words_keeps_the_keys(store):
    change = propose(store, TEXT, content={"keys": KEYS})
    approve(store, [change.pk], actor=OPERATOR, text=f"注意：{TEXT}")
    assert keys_of(store, change) == KEYS


def test_an_entry_about_an_unnamed_speaker_is_about_whoever_handed_it_in(store, memory, user_with):
    own, other = user_with("member"), user_with("reviewer")
    source = memory.source("I keep bees.", handed_in_by=own)
    entry = memory.add("The user keeps bees.", source=source, about=(SPEAKER,))
    assert [Person(store, user).is_subject(entry) for user in (own, other)] == [True, False]
    assert not Person(store, own).is_subject(replace(entry, about=()))
