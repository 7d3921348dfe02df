from dataclasses import replace
from datetime import date

import pytest

from benchmarks.search import score_self_questions, score_stores
from memoryapp.core.entry_state import Link
from memoryapp.core.enums import Kind, Relation, Status, Trust
from memoryapp.recall import find, recall
from memoryapp.search.periods import periods_in
from memoryapp.serving.json_shapes import entry_json
from memoryapp.serving.visibility import Scope

TEAM = (
    "To roll back checkout, run `shipctl undo checkout --env prod`.",
    "Invoices are stored in PostgreSQL, in the billing schema.",
    "Always run the linter before you commit.",
    "The staging cluster is rebuilt every Sunday night.",
    "Priya is allergic to peanuts.",
    "We chose Kafka over RabbitMQ because it can replay events.",
    "Keep answers short, with no headings.",
    "The nightly import fails unless the disk has 20 GB free.",
    "部署之前先运行测试",
    "Vi kör alltid databasmigreringarna på måndagar.",
)
UNRELATED = """
    What is the capital of Australia?|How do I bake sourdough bread?|Who won the 1998 World Cup?|weather in Lisbon
    How many moons does Jupiter have?|Recommend a good fantasy novel|What does photosynthesis produce?|hello
    When did the Roman Empire fall?|Best way to train a puppy|How tall is Kilimanjaro?|How do I knit a scarf?
    Why is the sky blue?|What are the rules of cricket?|Who painted the Mona Lisa?|Tell me a joke about penguins
    How do volcanoes form?|Where can I rent a kayak?|What is the plot of Hamlet?|How do I tune a ukulele?
    How do I run a marathon under four hours?|What is the Haskell type of foldr?|asdf qwer zxcv|xq7z9|42
    Hur odlar man tomater på balkongen?|长城有多长？|怎么做红烧肉？|Wie hoch ist die Zugspitze?|富士山の高さは？
"""


@pytest.mark.parametrize("with_model", [False, True])
def test_unrelated_questions_find_nothing(memory, request, with_model):
    if with_model:
        request.getfixturevalue("embedder")
    memory.add_all(*TEAM)
    memory.record("The export job is slow again today.", ("agent", "", "I added an index on the orders table."))
    questions = [each.strip() for line in UNRELATED.strip().splitlines() for each in line.split("|")]
    assert {question: found for question in questions if (found := memory.ask(question, deep=True))} == {}


def test_a_paraphrase_is_found_by_meaning(memory, embedder):
    memory.add_all(*TEAM)
    assert memory.ask("Which message broker do we use?")[0] == TEAM[5]
    assert memory.ask("Any food that someone must avoid, like nuts?")[0] == TEAM[4]


def test_held_out_questions_are_answered(embedder):
    figures = score_stores("held-out", embedder) | score_self_questions("held-out", embedder)
    assert figures["English"] >= 0.58
    assert figures["nothing"] <= 0.15
    assert figures["unrelated"] <= 0.25
    assert figures["about me"] >= 0.7
    assert figures["look-alikes"] <= 0.1


FOUND_BY_WORDS = {
    "Pass --dry-run to see the plan.": ["--dry-run", "dry_run", "dryRun", "dry run"],
    "Call getUserProfile once a request.": ["getUserProfile", "get_user_profile", "user profile"],
    "Delete a merged branch with -d.": ["-d"],
    "Force it with -D.": ["-D"],
    "The engine is in C++.": ["C++"],
    "The editor is in C#.": ["C#"],
    "E1102 is a false alarm.": ["my old pylint keeps printing e1102 for lambdas and decorators"],
    "A rollback needs two approvals.": ["roll back", "approving rollbacks"],
    "We bought the licences yesterday.": ["buy a licence"],
    "支付模块是周明负责的。": ["谁负责支付？", "周明"],
    "Vi kör alltid databasmigreringarna på måndagar.": ["databasmigrering", "när körs migreringen?", "databasen"],
    "Die Rechnungen werden am Freitag verschickt.": ["Rechnung"],
}


@pytest.mark.parametrize("with_model", [False, True])
def test_identifiers_flags_other_languages_and_inflections(memory, request, with_model):
    if with_model:
        request.getfixturevalue("embedder")
    memory.add_all(*FOUND_BY_WORDS)
    wanted = {question: [text] for text, questions in FOUND_BY_WORDS.items() for question in questions}
    assert {question: memory.ask(question, top=1) for question in wanted} == wanted


def test_trust_reinforcement_outcome_and_feedback_break_ties(memory):
    def twice(text):
        return memory.draft(text).evidence + memory.draft(text).evidence

    failed = memory.source("x", outcome="failure")
    better = {
        "alpha": ({}, {"trust": Trust.AGENT}),
        "beta": ({"evidence": twice("beta")}, {}),
        "gamma": ({"kind": Kind.PROCEDURE}, {"kind": Kind.PROCEDURE, "source": failed}),
        "delta": ({"weight": 1.5}, {}),
        "omega": ({}, {"status": Status.STALE}),
    }
    for word, (first, second) in better.items():
        memory.commit(memory.draft(f"{word} red", **first), memory.draft(f"{word} tan", **second))
        assert memory.ask(word) == [f"{word} red", f"{word} tan"]


def test_a_procedure_comes_with_its_best_episodes_and_reason_and_links_go_one_hop(memory):
    far = memory.add("Pagers belong to the on-call.")
    reason = memory.add("Open carts are lost otherwise.", links=(Link(Relation.RELATED, far.id),))
    episodes = ("It timed out on staging.", *(f"Run {number} went well." for number in range(7)))
    links = (Link(Relation.REASON, reason.id),)
    steps = memory.add("Drain checkout before a restart.", kind=Kind.PROCEDURE, episodes=episodes, links=links)
    first, second = recall(memory.store, "restart checkout on staging")
    assert (first.id, second.id) == (steps.id, reason.id)
    assert first.episodes == (episodes[0], *episodes[:-5:-1])
    [tight] = recall(memory.store, "restart checkout on staging", budget=len(steps.text + episodes[0]))
    assert tight.episodes == episodes[:1]
    assert memory.ask("restart checkout", scope=Scope(kinds=("procedure",))) == [steps.text]


def test_a_conflict_is_served_whole_or_not_at_all(memory):
    ours, theirs = memory.draft("Releases go out on Tuesday."), memory.draft("We ship at the week's end.")
    sides = [replace(a, status=Status.CONFLICT, counterpart=b.id) for a, b in ((ours, theirs), (theirs, ours))]
    memory.commit(*sides)
    shown = [entry_json(each) for each in recall(memory.store, "releases")]
    assert [(each["id"], each["disputes"]) for each in shown] == [(ours.id, theirs.id), (theirs.id, ours.id)]
    assert all(each["observed_at"].startswith("2026-03-01") and each["evidence"][0]["source"] for each in shown)
    assert memory.ask("releases", budget=len(ours.text)) == []
    assert memory.ask("releases", top=1) == [ours.text]


def test_an_entry_is_found_by_its_sessions_title_and_by_what_it_replaced(memory):
    memory.add("Five bullets at most.", source=memory.source("x", title="Morning digest"))
    old = memory.add("Announce deploys in the ops channel.")
    memory.commit(replace(old, status=Status.SUPERSEDED), memory.draft("Those go in #rel now.", counterpart=old.id))
    assert memory.ask("digest") == ["Five bullets at most."]
    assert memory.ask("announce deploys") == ["Those go in #rel now."]


def test_the_console_also_finds_summaries_and_withheld_entries(memory):
    summary, held = memory.record("x", summary="Asked about herons."), memory.add("Herons nest in March.")
    memory.store.withholdings.create(entry_id=held.id, cause="hold", cause_id=1)
    assert {entry.id for entry in find(memory.store, "heron")} == {summary.id, held.id}
    assert memory.ask("heron") == []


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("what broke on 3rd May, 2025?", date(2025, 5, 3), date(2025, 5, 3)),
        ("May 3 2025", date(2025, 5, 3), date(2025, 5, 3)),
        ("2024-02", date(2024, 2, 1), date(2024, 2, 29)),
        ("in March", date(2026, 3, 1), date(2026, 3, 31)),
        ("during 2024", date(2024, 1, 1), date(2024, 12, 31)),
        ("yesterday", date(2026, 6, 9), date(2026, 6, 9)),
    ],
)
def test_days_are_read_from_a_question(question, first, last):
    assert periods_in(question, date(2026, 6, 10))[-1] == (first.toordinal(), last.toordinal())


def test_verbs_and_impossible_dates_name_no_day():
    assert periods_in("may I march on 31 February 2026, or 0000-99-99?", date(2026, 6, 10)) == []


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("用户的父亲有什么爱好？", "我爸喜欢钓鱼"),
        ("Vem är användarens läkare?", "Min doktor är Eva Sund på vårdcentralen."),
        ("Who is the user's boss?", "My manager is Olu."),
    ],
)
def test_another_word_for_a_thing_finds_it_without_the_model(memory, question, text):
    memory.add_all(*TEAM, text)
    assert memory.ask(question)[0] == text
