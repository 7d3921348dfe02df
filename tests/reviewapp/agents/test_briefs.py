"""A brief from the dream that proposes it to the agent that is served it."""

import httpx2
import pytest
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.entry_state import Link
from memoryapp.core.enums import Relation
from memoryapp.erasure.forget import forget, restore
from memoryapp.recall import recall
from memoryapp.rows.revisions import find_entry, latest
from memoryapp.serving.briefs import brief_of
from memoryapp.serving.visibility import Scope, View
from reviewapp.changes.operations import Op
from reviewapp.review.decisions import approve, approve_all, reject
from reviewapp.review.rollback import roll_back
from tests.memoryapp.erasure.support import erase_entry
from tests.reviewapp.agents.support import over_mcp, remember, withhold
from tests.support import proposals
from tests.support.browser import check

ASKED = "What is the staging jump host?"
HOST = "The staging jump host is hop.example."
MOVED = "The staging jump host is leap.example."
SOURCE = "Ines trusts the staging runbook for host names."
INTEREST = "Ines likes to reach any jump host over mosh."
STYLE = "Keep answers short, in bullet points."
BRIEF = [HOST, SOURCE, INTEREST, STYLE]
OTHERS = [
    ("fact", "", "The production jump host is gate.example."),
    ("fact", "", "The staging database host is pg.example."),
    ("procedure", "", "Restart the staging jump box with `hopctl bounce`."),
    ("fact", "", "Invoices go to the Leeds office."),
    ("trusted_source", "Ines", "Ines trusts Serious Eats for recipes."),
    ("reading_style", "Ines", "For research papers, give the abstract first."),
    ("reading_style", "Bo", "Write long answers, in prose."),
    ("trusted_source", "Bo", "Bo trusts the wiki for every staging host."),
]


def add(store, kind, person, text, **fields):
    return remember(store, text, "notes/all.md" if person else "knowledge/hosts.md", kind, person=person, **fields)


@pytest.fixture
def answers(store):
    for each in OTHERS:
        add(store, *each)
    kinds = (("fact", ""), ("trusted_source", "Ines"), ("preference", "Ines"), ("reading_style", "Ines"))
    return [add(store, *kind, text) for kind, text in zip(kinds, BRIEF, strict=True)]


@pytest.fixture
def unanswered(store):
    return add(store, "question_pattern", "Ines", f"Ines keeps asking: {ASKED}")


@pytest.fixture
def question(store, answers):
    links = tuple(Link(Relation.ANSWER, entry.id) for entry in answers)
    return add(store, "question_pattern", "Ines", f"Ines keeps asking: {ASKED}", links=links)


def served(store, asked=ASKED, **options):
    return [each.text for each in recall(store, asked, **options)]


def texts(store, ids):
    return set(latest(store).filter(entry__in=ids).values_list("text", flat=True))


def linked(store, change):
    return texts(store, [end for relation, end in change.links if relation == "answer"])


def rendered(store, question):
    return texts(store, brief_of(store, find_entry(store, question.id)))


def supersede(store, entry_id, text, op=Op.SUPERSEDE):
    target = store.changes.model(entry_id=entry_id)
    return proposals.propose(store, text, op, target, content={"project": ""})


@pytest.mark.parametrize("with_model", [False, True])
def test_a_new_recurring_question_is_proposed_with_its_answers(store, answers, night, request, with_model):
    if with_model:
        request.getfixturevalue("embedder")
    assert night(ASKED) == night("whats the staging jump host") == []
    [change] = night("Which is the jump host for staging?")
    assert (change.op, change.kind, linked(store, change)) == ("add", "question_pattern", set(BRIEF))
    assert STYLE not in served(store)
    approve_all(store, actor=OPERATOR)
    assert served(store)[:4] == BRIEF
    assert night("Good morning.") == []


def test_an_old_question_gets_the_answers_approved_since(store, unanswered, night):
    add(store, "reading_style", "Ines", STYLE)
    assert night("Good morning.") == []
    add(store, "fact", "", HOST)
    [change] = night("Good morning again.")
    assert (change.op, change.entry_id, linked(store, change)) == ("link", unanswered.id, {HOST, STYLE})
    assert rendered(store, unanswered) == set()
    assert night("It is still waiting.") == []
    approve_all(store, actor=OPERATOR)
    add(store, "trusted_source", "Ines", SOURCE)
    assert [linked(store, each) for each in night("Good evening.")] == [{SOURCE}]


def test_a_rejected_link_is_never_proposed_again_though_another_is(store, unanswered, night):
    add(store, "fact", "", HOST)
    reject(store, [each.pk for each in night("Good morning.")], actor=OPERATOR)
    assert [each.op for each in night("Good day.")] == []
    add(store, "trusted_source", "Ines", SOURCE)
    assert [linked(store, each) for each in night("Good evening.")] == [{SOURCE}]
    assert HOST in served(store)


def test_a_link_that_was_rolled_back_stays_out(store, unanswered, night):
    add(store, "fact", "", HOST)
    night("Good morning.")
    roll_back(store, approve_all(store, actor=OPERATOR).version - 1, actor=OPERATOR)
    assert night("Good day.") == []


def test_another_projects_entries_do_not_answer(store, night):
    add(store, "question_pattern", "Ines", f"Ines keeps asking: {ASKED}", project="atlas")
    add(store, "fact", "", MOVED, project="borealis")
    add(store, "fact", "", HOST, project="atlas")
    assert [linked(store, each) for each in night("Good morning.")] == [{HOST}]


def test_like_questions_get_the_brief_first_and_unlike_ones_do_not(store, embedder, question):
    like = [
        "whats the jump host for staging",
        "Which bastion do we use as the staging jump host?",
        "remind me of staging's jump server",
        "staging jump host",
        "What's the name of the jump host in the staging environment?",
    ]
    assert {each: served(store, each)[:4] for each in like} == dict.fromkeys(like, BRIEF)
    unlike = {
        "What is the production jump host?": OTHERS[0][2],
        "What is the staging database host?": OTHERS[1][2],
        "How do I restart the staging jump box?": OTHERS[2][2],
        "Where do invoices go?": OTHERS[3][2],
    }
    assert {each: served(store, each)[0] for each in unlike} == unlike
    assert [each for each in (*unlike, "Who owns staging?") if STYLE in served(store, each)] == []


def test_without_a_model_the_words_decide(store, question):
    assert served(store, "Which is the jump host for staging?")[:4] == served(store, deep=True)[:4] == BRIEF
    assert served(store, "What is the production jump host?")[0] == OTHERS[0][2]


def test_a_brief_keeps_to_scope_top_and_budget(store, question, answers):
    assert served(store, top=2) == BRIEF[:2]
    assert served(store, budget=len(HOST + STYLE)) == [HOST, STYLE]
    assert served(store, scope=Scope(kinds=("question_pattern", "reading_style")))[0] == STYLE
    assert HOST not in served(store, scope=Scope(pages=("notes/",)))
    withhold(store, answers[0])
    assert served(store)[:3] == BRIEF[1:]
    assert rendered(store, question) == set(BRIEF[1:])


def test_each_asker_gets_their_own_tastes(store, question, answers, user_with):
    def first_for(name):
        return served(store, actor=Actor.of(user_with("member", name)))[:4]

    assert first_for("ines") == first_for("a-stranger") == BRIEF
    assert first_for("bo")[0] == HOST
    assert STYLE not in served(store, actor=Actor.of(user_with("member", "bo")))
    ends = (answers[0].id, latest(store).get(text=OTHERS[6][2]).entry_id)
    add(store, "question_pattern", "Bo", f"Bo keeps asking: {ASKED}", links=tuple(Link("answer", pk) for pk in ends))
    assert first_for("bo")[:2] == [HOST, OTHERS[6][2]]
    assert first_for("ines") == BRIEF


def test_a_superseded_answer_gives_way_to_its_successor(store, question, answers, night):
    before, last = store.versions.count(), answers[0].id
    for text in (MOVED, "Use skip.example to get in."):
        change = supersede(store, last, text)
        approve(store, [change.pk], actor=OPERATOR)
        last = change.entry_id
        assert served(store)[:4] == [text, *BRIEF[1:]]
        assert rendered(store, question) == {text, *BRIEF[1:]}
    assert served(store, view=View(before))[:4] == BRIEF
    roll_back(store, before + 1, actor=OPERATOR)
    assert served(store)[0] == MOVED
    assert night("Good morning.") == []


def test_a_disputed_answer_is_served_with_its_rival_until_one_value_ends_both(store, question, answers):
    rival = supersede(store, answers[0].id, "Use skip.example to get in.", Op.CONFLICT)
    approve(store, [rival.pk], actor=OPERATOR)
    assert served(store)[:3] == [HOST, rival.text, SOURCE]
    approve(store, [supersede(store, rival.entry_id, "Go by way of vault.example.").pk], actor=OPERATOR)
    assert served(store)[:2] == ["Go by way of vault.example.", SOURCE]


def test_a_forgotten_answer_vanishes_until_it_is_restored(store, question, answers):
    forget(store, [answers[0].id], actor=OPERATOR)
    assert served(store)[:3] == BRIEF[1:]
    assert HOST not in {*served(store), *rendered(store, question)}
    restore(store, answers[0].id, actor=OPERATOR)
    assert served(store)[:4] == BRIEF


def test_an_erased_answer_vanishes(store, question, answers, client, user_with):
    client.force_login(user_with("member"))
    url = reverse("entry", args=[store.name, question.id])
    assert served(store)[0] == HOST
    assert b"hop.example" in client.get(url).content
    erase_entry(store, answers[0].id)
    assert served(store)[:3] == BRIEF[1:]
    assert HOST not in {*served(store), *rendered(store, question)}
    assert b"hop.example" not in client.get(url).content


def test_every_way_in_serves_it_first(address, store, question, token_for, cli):
    token, asked = token_for(), "Which is the jump host for staging?"
    headers = {"Authorization": f"Bearer {token}"}
    [tool] = over_mcp(address, ("recall", {"query": asked}), token=token)
    for entries in (
        tool.structured_content["entries"],
        httpx2.get(f"{address}/api/v1/stores/default/recall", params={"q": asked}, headers=headers).json(),
        cli("recall", asked, "--json").json,
    ):
        assert [entry["text"] for entry in entries[:4]] == BRIEF


def test_the_card_and_the_entrys_page_show_it(store, answers, unanswered, night, console):
    [change] = night("Good morning.")
    page = console.open("owner", reverse("review", args=[store.name]))
    assert page.locator(f"#change-{change.pk} .episodes li").all_inner_texts() == BRIEF
    check(page, "brief-card")
    approve_all(store, actor=OPERATOR)
    page.goto(reverse("entry", args=[store.name, unanswered.id]))
    assert page.get_by_role("region", name="Brief").locator(".text").all_inner_texts() == BRIEF
    check(page, "brief-entry")
