"""What a model is asked as judge, and what becomes of its verdicts."""

from decimal import Decimal

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.rows.revisions import states
from reviewapp.dreams.lifecycle import parked
from reviewapp.review.cards import cards_for
from reviewapp.review.decisions import approve_all, pending_changes
from tests.support.helpers import session
from tests.support.scripting import memory, ops
from tests.workers.organizer.conftest import ruling, sessions
from tests.workers.organizer.test_repeats import by_agent

SHORT, LONG = "preference: Sign every commit.", "preference: Sign every commit, with the hardware key."


def waiting(store):
    return {entry.text: (entry.project, len(entry.sources)) for entry in states(pending_changes(store))}


def notes(store, change):
    return [note for note, _ in cards_for(store, [change.pk], old_days=7)[change.pk].overruled]


def test_claims_with_nothing_in_common_and_repeats_cost_no_request(store, judged, judge):
    said = ("fact Logo: The logo is teal.", "fact Backups: Backups are kept for a month on tape.", *[SHORT] * 5)
    judged(*sessions(*said, "lesson Invoices: Invoices are mailed to the accountant by hand each month."))
    assert (len(waiting(store)), judge.asked) == (4, [])


def test_only_likely_pairs_are_sent_and_only_news_has_context(judged, judge):
    judged(*sessions("fact: The export starts at 2:00.", "fact: The logo is teal.", *[SHORT] * 3))
    judged(*sessions("fact +update: The export starts at 4:00.", "preference: Sign all commits.", first=9))
    [asked] = judge.asked
    assert [len(case["candidates"]) for case in asked.section("cases")] == [1, 1]
    assert ["context" in row for row in asked.section("statements")] == [False, False, True, False]


def test_a_subject_that_may_be_another_pages_name_is_asked_about(store, judged, judge):
    judged(*sessions("fact Checkout: It listens on 8080."))
    judge.answer = lambda asked: {"rulings": [{"claim": asked.section("cases")[0]["claim"], "topic": 0}]}
    [change] = judged(*sessions("fact Checkout service: Priya owns that one.", first=2)).changes.all()
    assert change.page == "knowledge/checkout.md"


def test_a_first_import_of_many_paraphrases_takes_one_request(store, judged, judge):
    names = [f"{start}{end}" for start in ("al", "bo", "cy", "du", "ek") for end in ("rak", "lin", "mop", "tuf", "vex")]
    forms = ("Lint {0} before {0}er ships.", "{0}er ships only after a lint of {0}.", "Lint {0}, then ship {0}er.")
    said = [[f"decision: {form.format(name)}" for name in names] for form in forms]
    judge.answer = ruling(*((f"{name}er", "same", f"{name}er") for name in names))
    judged(*(session(*words, id=f"s{day}", day=day) for day, words in enumerate(said, 1)))
    assert (list(waiting(store).values()), len(judge.asked)) == ([("", 3)] * 25, 1)


def test_a_model_may_join_two_claims_that_were_not_put_to_it_as_a_pair(store, judged, judge):
    def answer(asked):
        first, second = asked.section("cases")
        assert first["claim"] not in second["candidates"]
        return {"rulings": [{"claim": first["claim"], "verdicts": [{"candidate": second["claim"], "verdict": "same"}]}]}

    judge.answer = answer
    tests, suite = "decision: Tests run before a push.", "decision: Nothing ships on a red suite."
    judged(*sessions(tests.replace("push", "release"), tests, suite.replace("red", "slow"), suite))
    assert sorted(waiting(store).values()) == [("", 1), ("", 1), ("", 2)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_projects_rule_and_the_same_for_all_are_one(store, judged, judge, order):
    judge.answer = ruling(("Sign", "same", "Sign"))
    said = [("preference: Sign each commit.", "atlas"), ("preference: Sign all commits.", "beacon")]
    said = [*said, ("preference +global: Sign every commit.", "atlas")][::order]
    judged(*(session(words, id=f"s{day}", day=day, project=name) for day, (words, name) in enumerate(said, 1)))
    assert list(waiting(store).values()) == [("", 3)]


@pytest.mark.parametrize(("project", "op"), [("atlas", "reinforce"), ("beacon", "add")])
def test_an_approved_entry_is_not_widened(store, judged, judge, project, op):
    judge.answer = ruling(("Sign", "same", "Sign"))
    judged(*sessions(SHORT, project="atlas"))
    approve_all(store, actor=OPERATOR)
    [change] = judged(*sessions("preference +global: Sign all commits.", first=2, project=project)).changes.all()
    assert (change.op, len(notes(store, change))) == (op, op == "add")


@pytest.mark.parametrize("said", [(SHORT, LONG), (LONG, SHORT)])
def test_the_fuller_wording_is_kept(store, judged, judge, said):
    judge.answer = ruling(("key", "fuller", "commit."), ("commit.", "part", "key"))
    for transcript in sessions(*said):
        judged(transcript)
    assert waiting(store) == {"Sign every commit, with the hardware key.": ("", 2)}


@pytest.mark.parametrize(
    "said",
    [
        ("question_pattern: Asked what is open, run `tool list`.", "procedure: To see what is open, run `tool list`."),
        ("procedure tasks: For open tasks, run `tool list`.", "lesson backlog: For the open backlog, run `tool list`."),
    ],
)
def test_one_instruction_is_one_whatever_its_kinds_and_subjects(store, judged, judge, said):
    judge.answer = ruling(("tool", "same", "tool"))
    judged(*sessions(*said))
    assert list(waiting(store).values()) == [("", 2)]


def test_an_agents_addition_does_not_gain_a_persons_trust(store, judged, judge):
    judge.answer = ruling(("key", "fuller", "commit."))
    dream = judged(*sessions(SHORT), *by_agent(*sessions(LONG, first=2)))
    [note] = notes(store, dream.changes.get(text__contains="key"))
    assert note.endswith("Code overruled that: the fuller wording is trusted less.")


@pytest.mark.parametrize("is_late", [False, True])
def test_a_replacement_that_is_spelled_out_spans_two_subjects(store, judged, judge, is_late):
    judge.answer = ruling(("doctor", "replaces", "doctor"))
    said = sessions("fact Dr Aho: Dr Aho is the doctor.", "fact Dr Berg: Dr Berg has become our new doctor instead.")
    for transcript in said[:: -1 if is_late else 1]:
        judged(transcript)
        approve_all(store, actor=OPERATOR)
    assert [text[:7] for text, status in memory(store).items() if status == "active"] == ["Dr Berg"]


def test_an_overruled_verdict_is_shown_until_its_change_is_decided(store, judged, judge, cli):
    judge.answer = ruling(("port", "replaces", "port"))
    [old] = judged(*sessions("fact orders: orders listens on port 80.")).changes.all()
    approve_all(store, actor=OPERATOR)
    for transcript in sessions(*["fact stock: stock listens on port 90."] * 2, first=2):
        [change] = judged(transcript).changes.all()
    expected = (
        f"The model found that this replaces, or is replaced by, entry {old.entry_id}."
        " Code overruled that: each names a subject that the other does not."
    )
    assert (change.op, notes(store, change)) == ("add", [expected])
    assert expected in cli("changes").out


def test_the_dream_shows_what_was_overruled_for_a_dropped_claim(store, judged, judge):
    judge.answer = ruling(("port", "conflicts", "port"))
    judged(*sessions("fact orders: orders listens on port 80."))
    dream = judged(*sessions("fact stock +tentative: stock listens on port 90.", first=2))
    assert "passing remark. The model found that this conflicts with entry" in dream.dropped_claims.get().reason


def test_a_cap_in_the_organizer_parks_nothing_and_keeps_the_findings(store, judged, judge, monkeypatch):
    judge.answer = ruling(("Sign", "same", "Sign"))
    dream = judged(*sessions(SHORT, "preference: Sign all commits."), dream_cap_usd=Decimal("0.0001"))
    assert (dream.state, judge.asked, waiting(store)) == ("done", [], {})
    assert {(row.state, "dream_cap_usd" in row.error) for row in dream.readings.all()} == {("skipped", True)}
    assert (set(store.sources.values_list("failed_nights", "turns_read")), parked(store).count()) == ({(0, 0)}, 0)
    monkeypatch.setattr("workers.analyzers.builtin.analyze", None)
    assert ops(judged(dream_cap_usd=Decimal(5)).changes.all()) == ["add"]
    assert set(store.sources.values_list("turns_read", flat=True)) == {2}
    assert not dream.readings.exclude(findings=[]).exists()


def test_a_handoff_gets_all_groups_in_one_round_and_the_same_again(store, judged, cli, monkeypatch):
    monkeypatch.setattr("workers.llm.judging.MOST_CASES", 1)
    said = (SHORT, "preference: Sign all commits.", "fact: The logo is teal.", "fact: Our logo is teal-coloured.")
    judged(*sessions(*said), model_provider="handoff", model_base_url="", model_api_key="")
    first = cli("prompts", "--json").json
    cli("dream")
    assert (len(first), cli("prompts", "--json").json) == (2, first)
