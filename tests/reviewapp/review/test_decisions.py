import json
import secrets

import pytest

from memoryapp.access.permissions import OPERATOR, Actor, policy_of
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.privacy.blocklist import block
from memoryapp.rows.revisions import list_entries
from reviewapp.auditing.traces import trace
from reviewapp.review.approvals import BLOCKED, MOVED_ON, WAITING
from reviewapp.review.decisions import approve, approve_all, foresee, reject
from tests.support.helpers import OTHER_RULE, RULE, session, write
from tests.support.proposals import NEW, OLD, memory, propose, quarantine, remember, state_of


@pytest.mark.parametrize(
    ("reason", "is_private"),
    [
        ("This is private", True),
        ("Wrong. Too PERSONAL", True),
        ("confidential, sorry", True),
        ("Not private, but sensitive", True),
        ("Not private, only wrong", False),
        ("It isn’t confidential", False),
        ("The flag is case-sensitive", False),
        ("I personally doubt it", False),
    ],
)
def test_a_reason_that_calls_it_private_closes_the_session(store, dream_over, reason, is_private):
    [change] = dream_over(session(RULE))
    decision = reject(store, [change.pk], actor=OPERATOR, reason=reason)
    change.refresh_from_db()
    assert (change.is_private, bool(decision.closed)) == (is_private, is_private)


def test_nothing_is_in_memory_until_it_is_approved(store, dream_over):
    first, second = dream_over(session(RULE, OTHER_RULE))
    assert list_entries(store) == []
    decision = approve(store, [second.pk, first.pk], actor=OPERATOR)
    assert (decision.version, decision.decided) == (2, [first.pk, second.pk])
    assert [entry.text for entry in list_entries(store)] == [RULE, OTHER_RULE]


def test_deciding_twice_has_one_effect(store, dream_over, user_with):
    [change] = dream_over(session(RULE))
    approve(store, [change.pk], actor=Actor.of(user_with("reviewer", "rita")))
    for decide in (approve, reject):
        again = decide(store, [change.pk], actor=OPERATOR)
        assert (again.version, again.decided, again.skipped) == (2, [], {change.pk: "rita has already approved it"})


def test_an_edit_keeps_the_original_and_is_traced(store, dream_over):
    [change] = dream_over(session(RULE))
    approve(store, [change.pk], actor=OPERATOR, text="Lint\nfirst.")
    change.refresh_from_db()
    [entry] = list_entries(store)
    assert (entry.text, entry.evidence[0].quote, change.text) == ("Lint first.", RULE, RULE)
    assert [(s.action, s.version) for s in trace(store, entry.id)] == [
        ("proposed", None),
        ("edited", 2),
        ("approved", 2),
    ]


@pytest.mark.parametrize(("text", "cause"), [(" \n", "empty"), ("x" * 501, "501 characters")])
def test_a_bad_edit_leaves_the_change_pending(store, dream_over, text, cause):
    [change] = dream_over(session(RULE))
    with pytest.raises(DreamdeskError, match=cause):
        approve(store, [change.pk], actor=OPERATOR, text=text)
    assert store.changes.get(pk=change.pk).is_pending


def test_what_reviewers_type_is_redacted(store, dream_over):
    first, second = dream_over(session(RULE, OTHER_RULE))
    secret = secrets.token_hex(12)
    approve(store, [first.pk], actor=OPERATOR, text=f"Use postgres://app:{secret}@db.example.com/app")
    reject(store, [second.pk], actor=OPERATOR, reason=f"see postgres://app:{secret}@db.example.com/app")
    assert secret not in str([*store.changes.values(), list_entries(store)])


def test_a_rejected_claim_is_not_proposed_again(store, dream_over):
    [change] = dream_over(session(RULE))
    reject(store, [change.pk], actor=OPERATOR, reason="That was last year")
    assert dream_over(session(RULE.lower(), id="s2")) == []
    assert store.dreams.last().dropped == {"it was rejected or reworded before": 1}


def test_rejecting_more_evidence_says_nothing_against_the_entry(store, dream_over):
    dream_over(session(RULE))
    approve_all(store, actor=OPERATOR)
    [more] = dream_over(session(RULE, id="s2"))
    reject(store, [more.pk], actor=OPERATOR)
    assert [change.op for change in dream_over(session(RULE, id="s3"))] == ["reinforce"]


@pytest.mark.parametrize("decide", [approve, reject])
def test_another_stores_change_is_unknown_and_nothing_is_decided(store, dream_over, decide):
    [ours], [theirs] = dream_over(session(RULE)), dream_over(session(RULE), into=ensure_store("other"))
    with pytest.raises(NotFound, match=f"no change {theirs.pk}"):
        decide(store, [ours.pk, theirs.pk], actor=OPERATOR)
    assert store.changes.get(pk=ours.pk).is_pending


@pytest.mark.parametrize("role", ["member", "auditor"])
def test_only_owners_and_reviewers_decide(store, dream_over, user_with, role):
    [change] = dream_over(session(RULE))
    with pytest.raises(Forbidden):
        approve(store, [change.pk], actor=Actor.of(user_with(role)))


@pytest.mark.parametrize(("summary", "records"), [("Drafted the letter for Zed.", 0), ("A short exchange.", 1)])
def test_a_rejected_summary_stays_out_unless_it_is_a_stock_phrase(store, script, dream_over, summary, records):
    first = session("Write to Zed.", title=summary)
    first["messages"][-1]["content"] = "I drafted the letter for Zed."
    dream_over(first)
    reject(store, [store.changes.get(op="record").pk], actor=OPERATOR)
    dream_over(first | {"id": "s2"})
    assert store.changes.filter(op="record", state="pending").count() == records


def test_a_quarantined_change_passes_only_alone_and_by_a_person(store):
    planted = quarantine(store)
    assert planted.pk in approve_all(store, actor=OPERATOR).skipped
    assert planted.pk in approve(store, [planted.pk], actor=OPERATOR, in_bulk=True).skipped
    assert planted.pk in approve(store, [planted.pk], actor=policy_of(store)).skipped
    assert planted.pk in approve(store, [planted.pk, propose(store, RULE).pk], actor=OPERATOR).skipped
    assert approve(store, [planted.pk], actor=OPERATOR).decided == [planted.pk]


@pytest.mark.parametrize("cause", ["rejected", "forgotten", "erased"])
def test_blocked_words_are_neither_approved_nor_edited_in(store, cause):
    waiting, with_episode = propose(store, OLD), propose(store, RULE, content={"episodes": (OLD,)})
    block(store, OLD, cause, 0)
    assert approve_all(store, actor=OPERATOR).skipped == {waiting.pk: BLOCKED, with_episode.pk: BLOCKED}
    with pytest.raises(DreamdeskError, match="rejected, forgotten or erased"):
        approve(store, [propose(store, OTHER_RULE).pk], actor=OPERATOR, text=OLD.upper())
    approve(store, [waiting.pk], actor=OPERATOR, text=NEW)
    assert memory(store) == {NEW: "active"}


def test_erased_words_are_masked_in_a_reason(store):
    change = propose(store, RULE)
    block(store, "Åsa Berg", "erased", 0)
    reject(store, [change.pk], actor=OPERATOR, reason="Ask Åsa Berg")
    assert "Berg" not in store.changes.get().reason


def test_an_edit_of_punctuation_alone_blocks_nothing(store):
    approve(store, [propose(store, RULE).pk], actor=OPERATOR, text=RULE.replace(".", "!"))
    assert not store.blocks.exists()


def test_a_change_with_no_words_cannot_be_edited_and_its_rejection_blocks_nothing(store):
    entry = remember(store, OLD, content={"episodes": ("It was moved there in May.",)})
    stale = propose(store, None, "stale", entry, content={"episodes": tuple(entry.episodes)})
    with pytest.raises(DreamdeskError, match="nothing to edit"):
        approve(store, [stale.pk], actor=OPERATOR, text=NEW)
    reject(store, [stale.pk], actor=OPERATOR)
    assert not store.blocks.exists()


def test_a_change_waits_for_its_entry_and_is_outdated_when_that_moves_on(store):
    first = propose(store, OLD)
    link, second = propose(store, None, "stale", first), propose(store, NEW, "supersede", first)
    assert approve(store, [link.pk], actor=OPERATOR).skipped == {link.pk: WAITING}
    approve(store, [second.pk, first.pk], actor=OPERATOR)
    assert foresee(store, [link.pk], actor=OPERATOR).skipped == {link.pk: MOVED_ON}
    assert state_of(link) == "pending"
    approve(store, [link.pk], actor=OPERATOR)
    assert (state_of(link), memory(store)) == ("outdated", {OLD: "superseded", NEW: "active"})


def test_reviewers_who_race_have_one_effect(desk, tmp_path):
    desk.json("ingest", write(tmp_path / "s.json", session(RULE)))
    desk.json("dream")
    [change] = [each["id"] for each in desk.json("changes") if each["op"] == "add"]
    racers = [desk.start(command, change, "--json") for command in ("approve", "reject", "approve")]
    answers = [json.loads(racer.communicate(timeout=120)[0]) for racer in racers]
    assert sorted(answer["skipped"] for answer in answers) == [[], [change], [change]]
    assert desk.json("status")["version"] == 1 + (not answers[1]["rejected"])
