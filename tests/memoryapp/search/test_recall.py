import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.recall import recall
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve, approve_all, reject
from tests.support.helpers import OTHER_RULE, RULE, session, tree


def served(store, question, **options):
    return [result.text for result in recall(store, question, **options)]


def test_only_approved_entries_are_served(store, dream_over):
    rule, other, _ = dream_over(session(RULE, OTHER_RULE, "Never commit generated files."))
    approve(store, [rule.pk], actor=OPERATOR)
    reject(store, [other.pk], actor=OPERATOR)
    assert served(store, "committing and pushing") == [RULE]
    assert served(ensure_store("other"), "committing and pushing") == []


def test_a_project_gets_its_own_and_the_global_entries(store, dream_over):
    pnpm, yarn, everywhere = (f"Always install packages with {tool}." for tool in ("pnpm", "yarn", "care"))
    dream_over(session(pnpm, project="Atlas"), session(yarn, id="s2", project="beacon"), session(everywhere, id="s3"))
    approve_all(store, actor=OPERATOR)
    assert set(served(store, "install packages", project="atlas")) == {pnpm, everywhere}
    assert len(served(store, "install packages")) == 3


def test_the_best_come_first_within_top_and_budget(store, dream_over):
    dream_over(session(RULE, "Never commit generated files.", OTHER_RULE))
    approve_all(store, actor=OPERATOR)
    assert served(store, "linter commit", top=1) == [RULE]
    assert served(store, "linter commit", budget=len(RULE) - 1) == ["Never commit generated files."]
    assert served(store, "linter commit", top=0) == []


@pytest.mark.parametrize("question", ["", "what is the?", "weather in Lisbon", '" OR NEAR( * body:', "\0\ud800"])
def test_an_unrelated_or_odd_question_finds_nothing(store, dream_over, question):
    dream_over(session(RULE))
    approve_all(store, actor=OPERATOR)
    assert served(store, question, deep=True) == []


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("部署之前先运行测试", "怎么部署？"),
        ("Kör alltid tester först", "FÖRST"),
        ("Pass --dry-run to ship_it", "ship_it"),
    ],
)
def test_other_scripts_and_identifiers_are_found(store, dream_over, text, question):
    [change] = dream_over(session(RULE))
    approve(store, [change.pk], actor=OPERATOR, text=text)
    assert served(store, question) == [text]


def test_deep_recall_opens_only_recorded_turns_less_unapproved_claims(store, dream_over):
    said = ["Why is the heron build slow today?", RULE, RULE]
    [claim] = dream_over(session(*said))
    assert served(store, "heron", deep=True) == []
    approve(store, [store.changes.get(op="record").pk], actor=OPERATOR)
    assert served(store, "heron", deep=True) == [said[0]]
    assert served(store, "heron") == []
    assert served(store, "linter", deep=True) == []
    reject(store, [claim.pk], actor=OPERATOR)
    assert served(store, "linter", deep=True) == []

    dream_over(session(*said, "Why is the egret build red today?", RULE))
    assert served(store, "egret", deep=True) == []
    approve_all(store, actor=OPERATOR)
    assert served(store, "egret linter", deep=True) == ["Why is the egret build red today?"]


def test_exported_memory_does_not_return_as_evidence(store, dream_over, cli, tmp_path):
    dream_over(session(RULE))
    approve_all(store, actor=OPERATOR)
    cli("export", tmp_path / "out")
    assert cli("ingest", tmp_path / "out").status == 0
    assert dream_over(session(cli("recall", "linter").out, id="s2")) == []


def test_rejected_words_are_withheld_in_every_session(store, dream_over):
    [claim] = dream_over(session(RULE))
    reject(store, [claim.pk], actor=OPERATOR)
    echo = session("Why is the heron build slow today?", id="s2")
    echo["messages"][1]["content"] = f"The cache was cold. {RULE.lower()}"
    dream_over(echo)
    approve_all(store, actor=OPERATOR)
    assert served(store, "cache linter", deep=True) == ["The cache was cold. "]


def test_what_a_reviewer_edits_out_is_not_served(store, dream_over):
    [claim] = dream_over(
        session("Draft the letter for Zed Quist today", "Always ask Maria first, because she has mumps.")
    )
    approve(store, [claim.pk], actor=OPERATOR, text="Always ask Maria first.")
    approve(store, [store.changes.get(op="record").pk], actor=OPERATOR, text="An errand.")
    project(store)
    assert not served(store, "mumps Quist", deep=True)
    assert "Quist" not in str(tree(store.repository))


def test_a_rejected_records_title_does_not_return_when_the_session_grows(store, dream_over):
    dream_over(session("Draft the letter for me today", title="Zed Quist leaves"))
    reject(store, [store.changes.get().pk], actor=OPERATOR)
    dream_over(session("Draft the letter for me today", "Why is the heron build slow today?", title="Zed Quist leaves"))
    approve_all(store, actor=OPERATOR)
    project(store)
    assert tree(store.repository)
    assert served(store, "heron", deep=True) == ["Why is the heron build slow today?"]
    assert "Quist" not in str(tree(store.repository))
    assert not served(store, "letter", deep=True)
