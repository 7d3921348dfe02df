"""The built-in judge, and the rules that hold over any judge."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.enums import Relation
from memoryapp.ingest.files import ingest
from memoryapp.rows.revisions import list_entries, states
from reviewapp.auditing.verification import verify_store
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.models.dreams import DroppedClaim
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve_all, pending_changes, reject
from tests.support.helpers import tree, write
from tests.support.scripting import memory, ops
from workers.claims.judge_contract import Judgement, Ruling, Verdict
from workers.runner import finish_dream


@pytest.fixture
def approved(store, night):
    def approved(*said, **fields):
        changes = night(*said, **fields)
        approve_all(store, actor=OPERATOR)
        return changes

    return approved


@pytest.fixture
def judge_says(monkeypatch):
    """A judge that gives one verdict on every statement, offered or not."""

    def judge_says(said):
        def judge(docket):
            verdicts = dict.fromkeys(range(-1, len(docket.statements) + 1), said)
            return Judgement([Ruling(n, verdicts, 99) for n in range(len(docket.statements) + 1)], [(0, 99)])

        monkeypatch.setattr("workers.judge.judge.judge", judge)

    return judge_says


@pytest.mark.parametrize(
    ("first", "again", "changed"),
    [
        ("Backups are kept for 30 days.", "We keep backups 30 days.", "Backups are now kept for 14 days."),
        ("Loggarna sparas i 30 dagar.", "Vi sparar loggarna i 30 dagar.", "Loggarna sparas numera i 14 dagar."),
        ("日志保留30天。", "我们的日志保留30天。", "日志现在保留14天。"),
    ],
)
def test_a_paraphrase_reinforces_and_a_new_value_supersedes(store, approved, first, again, changed):
    assert [ops(approved(f"fact: {said}")) for said in (first, again, changed)] == [
        ["add"],
        ["reinforce"],
        ["supersede"],
    ]
    assert memory(store) == {first: "superseded", changed: "active"}


def test_one_services_new_command_leaves_the_others_alone(store, approved):
    orders, stock = (f"Roll back {name}: run `ship undo {name} --last-good`." for name in ("orders", "stock"))
    approved(f"procedure ship: {orders}", f"procedure ship: {stock}")
    new = "Roll back orders: run `ship revert orders --pin`."
    approved(f"procedure ship: {new} // `ship undo orders --last-good` failed.")
    assert memory(store) == {orders: "superseded", stock: "active", new: "active"}


def test_using_a_procedure_again_adds_an_episode_that_keeps_its_source(store, approved):
    approved("procedure ship: Deploy: run `ship deploy api --tag 2.4.1 --wait`. // It hung without --wait.")
    assert ops(approved("procedure ship: Release: run `ship deploy api --wait --tag 2.5.0`. // It worked.")) == [
        "reinforce"
    ]
    [entry] = list_entries(store)
    assert entry.sourced_episodes == dict(zip(["It hung without --wait.", "It worked."], entry.sources, strict=True))


def test_a_procedure_is_linked_to_its_facts_and_reasons(store, approved):
    approved(
        "procedure ship +bundle: Deploy: run `ship deploy api --slow`.",
        "decision vendor +bundle: We never open many connections at once.",
        "fact relay +bundle: The relay is in Dublin.",
        title="A deploy",
    )
    entries = {entry.kind: entry for entry in list_entries(store)}
    links = {(link.relation, link.entry) for link in entries["procedure"].links}
    assert links == {(Relation.REASON, entries["decision"].id), (Relation.FACT, entries["fact"].id)}
    project(store)
    files = tree(store.repository)
    assert "fact: [[knowledge/relay]]; reason: [[knowledge/vendor]]" in files["skills/ship/SKILL.md"]
    assert "covers: [[skills/ship/SKILL]]" in files[entries["session"].page]


def test_a_chain_collapses_to_its_latest_value_with_the_others_as_history(store, night):
    for port in (8001, 8002, 8003):
        night(f"fact billing: Billing now listens on port {port}.")
    [net] = states(pending_changes(store))
    assert ("8003" in net.text, [text[-5:-1] for text, *_ in net.overtaken]) == (True, ["8001", "8002"])
    approve_all(store, actor=OPERATOR)
    project(store)
    assert "- SUPERSEDED: Billing now listens on port 8001. (2026-03-10" in tree(store.repository)[net.page]
    assert verify_store(store) == []


def test_fourteen_unreviewed_nights_leave_one_net_queue(store, night):
    for number in range(14):
        night(
            "preference: Always run the linter before you commit.", f"fact: The export now starts at {number + 1}:00."
        )
    rule, export = sorted(pending_changes(store), key=lambda change: change.text)
    assert (rule.evidence.count(), export.text) == (14, "The export now starts at 14:00.")
    assert rule.waits_from == store.changes.earliest("pk").proposed_at


def test_one_claim_retires_every_entry_that_it_ends(store, approved):
    old = ["The tests only pass with LEGACY_TZ set.", "CI has to export LEGACY_TZ before pytest starts the tests."]
    approved(*(f"fact: {text}" for text in old))
    changes = approved("fact +update: LEGACY_TZ is no longer needed for the tests.")
    assert sorted((change.op, change.cause) for change in changes) == [("expire", "obsolete"), ("supersede", "claim")]
    assert [entry.text for entry in list_entries(store)] == ["LEGACY_TZ is no longer needed for the tests."]


def test_a_passing_remark_can_dispute_but_is_not_kept_alone(store, approved):
    assert approved("fact +tentative: The canary size is 20%.") == []
    assert DroppedClaim.objects.values_list("text", "reason").get() == (
        "The canary size is 20%.",
        "it is only a passing remark",
    )
    approved("decision: The canary size is 5%.")
    assert ops(approved("decision +tentative: The canary size is now 20%.")) == ["conflict"]


def test_an_older_decision_that_arrives_late_disputes_a_remark(night):
    night("fact: The canary size is 20%.")
    assert ops(night("decision: The canary size is 5%.", day=1)) == ["conflict"]


def test_deciding_for_the_disputing_side_ends_the_dispute(store, approved):
    approved("decision: The canary size is 5%.")
    approved("fact: The canary size is 20%.", by="Bo")
    approved("decision: The canary size is now 20%.")
    assert {entry.text: entry.status for entry in list_entries(store)} == {"The canary size is now 20%.": "active"}


def test_a_global_claim_belongs_to_no_project(store, night):
    for name in ("atlas", "beacon"):
        night("reading_style +global: Give times in UTC.", project=name)
    [change] = pending_changes(store)
    assert (change.project, change.evidence.count()) == ("", 2)


@pytest.mark.parametrize("said", [Verdict.SAME, Verdict.REPLACES, Verdict.CONFLICTS])
@pytest.mark.parametrize(
    ("first", "second", "how"),
    [
        ("fact: The port is 1.", "fact: The port is now 2.", {"project": "beacon"}),
        ("preference: Indent with tabs.", "preference: Indent with spaces now.", {"project": "atlas", "by": "Bo"}),
        ("fact orders: orders rolls back fast.", "fact stock: stock now rolls back slowly.", {"project": "atlas"}),
        ("fact: Alpha beta.", "fact: Gamma delta.", {"project": "atlas"}),
    ],
)
def test_no_judge_reaches_another_project_person_subject_or_entry(approved, judge_says, said, first, second, how):
    approved(first, project="atlas")
    judge_says(said)
    assert ops(approved(second, **how)) == ["add"]


def test_no_judge_lets_a_remark_overrule_a_decision(approved, judge_says):
    approved("decision: We deploy on Tuesdays.")
    judge_says(Verdict.REPLACES)
    assert ops(approved("fact: We deploy on Fridays.")) == ["conflict"]


def test_a_paraphrase_of_a_rejected_claim_comes_at_high_risk_and_shows_the_rejection(store, night):
    [first] = night("fact: Backups are kept for 30 days.")
    reject(store, [first.pk], actor=OPERATOR, reason="That was last year")
    assert night("fact: backups are kept for 30 days") == night("fact: The backups are kept for 30 days.") == []
    assert set(DroppedClaim.objects.values_list("text", flat=True)) == {""}
    [again] = night("fact: We keep backups 30 days.")
    assert (again.risk, again.resembles.reason) == ("high", "That was last year")
    [folded] = night("fact: We keep backups 30 days.")
    assert (folded.risk, folded.resembles) == ("high", first)


def test_the_untouched_part_of_an_entry_outlasts_it(store, approved):
    approved("fact: Liv has swimming on Mondays and Noam has chess on Wednesdays.")
    approved("fact: Liv's swimming is on Saturdays now.")
    quotes = {entry.text: entry.evidence[0].quote for entry in list_entries(store)}
    assert quotes["Noam has chess on Wednesdays."] == "Noam has chess on Wednesdays"
    project(store)
    assert (len(quotes), verify_store(store)) == (2, [])


def test_a_lesson_outlasts_the_procedure_that_it_was_learned_with(store, approved):
    lesson = "Week-long chunks ran out of memory on the large partitions."
    approved(
        f"procedure loom: Run `loom fill ships --pool slow_a`. // {lesson} // It took a night on slow_a with no retry."
    )
    approved("procedure loom: Run `loom fill ships --pool fast_b`. // `loom fill ships --pool slow_a` failed.")
    entries = {entry.kind: entry for entry in list_entries(store)}
    assert (len(list_entries(store)), entries["lesson"].text) == (2, f"loom: {lesson}")
    assert [link.entry for link in entries["procedure"].links] == [entries["lesson"].id]


def test_a_command_that_works_again_retires_the_way_around_it(approved):
    approved("procedure: Run `python -m unittest` in place of `make test`, which fails.")
    assert ops(approved("procedure +update: `make test` works again.")) == ["supersede"]


def test_beating_the_weaker_side_of_a_dispute_does_not_retire_the_decision(store, approved, judge_says):
    approved("decision: The canary size is 5%.")
    approved("fact: The canary size is 20%, as Heron wants.", by="Bo")
    judge_says(Verdict.REPLACES)
    assert ops(approved("fact: Heron wants 30%.", by="Bo")) == ["conflict"]


def test_a_command_that_is_replaced_ends_nothing_else_about_its_service(store, approved):
    approved("decision: cart-api canaries start at 7%.", "fact: cart-api 5.4 has a migration.")
    said = "procedure +update: Run `ship revert cart-api --pin`. 5.5 came back. // `ship undo cart-api` failed."
    assert ops(approved(said)) == ["add"]


def test_a_second_value_outlasts_the_first_with_its_subject(store, approved):
    approved("fact: The entry fee is 5 euros for members and 8 euros for guests.")
    approved("fact: The entry fee for members is 6 euros now.")
    assert memory(store)["The entry fee is 8 euros for guests."] == "active"


def test_a_dated_note_is_observed_on_its_own_day(store, tmp_path):
    notes = "---\ndate: 2026-09-01\n---\n\n- 2026-02-03: We decided to bill monthly, because weekly annoyed people.\n"
    ingest(store, [write(tmp_path / "notes.md", notes)], actor=OPERATOR)
    finish_dream(start_dream(store, actor=OPERATOR))
    assert pending_changes(store).get(op="add").observed_at.date().isoformat() == "2026-02-03"


def test_instead_replaces_the_nearest_entry_alone(store, approved, embedder):
    approved("fact: I jog before work.", "fact: My sister keeps bees.")
    approved("fact: I swim before work instead of jogging.")
    assert [text for text, status in memory(store).items() if status != "active"] == ["I jog before work."]
