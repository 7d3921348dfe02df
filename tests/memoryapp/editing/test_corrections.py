"""A wording that a person corrected does not come back beside the correction. Examples are model-written."""

from datetime import UTC, datetime

import pytest
import time_machine

from memoryapp.access.permissions import OPERATOR
from memoryapp.editing.by_hand import Edit, edit_entries, pin_entries
from memoryapp.recall import recall
from reviewapp.auditing.verification import verify_store
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve, approve_all
from tests.support.scripting import memory, ops

OLD = "Invoices are approved by the finance lead."
CORRECTED = "Two signatures go on every bill before payment."  # so far from it that no judge relates the two


@pytest.fixture
def corrected(store, night):
    """An entry from 10 March, which an owner rewords and pins on the 20th."""

    def corrected(before=lambda: None):
        [change] = night(f"fact: {OLD}", day=10)
        approve_all(store, actor=OPERATOR)
        before()
        with time_machine.travel(datetime(2026, 3, 20, tzinfo=UTC)):
            edit_entries(store, {change.entry_id: Edit(CORRECTED)}, actor=OPERATOR)
        pin_entries(store, [change.entry_id], actor=OPERATOR)
        return change.entry_id

    return corrected


@pytest.mark.parametrize("said", [OLD, "The finance lead approves invoices."])
@pytest.mark.parametrize("by", ["Ines", "Bo"])
def test_an_older_session_does_not_bring_the_old_wording_back(store, night, corrected, said, by):
    corrected()
    assert night(f"fact: {said}", day=15, by=by) == []
    assert memory(store) == {CORRECTED: "active"}


def test_nor_does_a_change_that_was_waiting_when_the_entry_was_corrected(store, night, corrected):
    corrected(before=lambda: night(f"fact: {OLD}", day=12))
    assert approve_all(store, actor=OPERATOR).skipped
    assert ops(night("fact: The office opens at nine.", day=25)) == ["add"]


def test_nor_does_any_wording_of_an_entry_that_was_corrected_twice(store, night, corrected):
    corrected()
    edit_entries(store, {store.changes.get().entry_id: Edit("Bills are paid without a check.")}, actor=OPERATOR)
    assert night(f"fact: {OLD}", f"fact: {CORRECTED}", day=15) == []


def test_a_later_session_disputes_the_correction_and_a_word_of_change_replaces_it(store, night, corrected):
    entry = corrected()
    [again] = night(f"fact: {OLD}", day=25)
    assert (again.op, again.target_id, again.risk) == ("conflict", entry, "high")
    [changed] = night(f"fact +update: {OLD}", day=26)
    assert (changed.op, changed.target_id) == ("supersede", entry)


def test_the_old_quote_does_not_return_as_evidence_for_a_shortened_entry(store, night):
    said = "Invoices are approved by the finance lead, sadly."
    [change] = night(f"fact: {said}", day=10)
    approve_all(store, actor=OPERATOR)
    edit_entries(store, {change.entry_id: Edit(OLD)}, actor=OPERATOR)
    assert night(f"fact: {said}", day=5) == []
    assert ops(night(f"fact: {OLD}", day=6)) == ["reinforce"]


def test_a_reviewers_rewording_holds_against_a_paraphrase_too(store, night):
    [change] = night(f"fact: {OLD}", day=10)
    approve(store, [change.pk], actor=OPERATOR, text=CORRECTED)
    assert night("fact: The finance lead approves invoices.", day=5) == []


def test_the_quotes_that_episodes_keep_lose_the_old_value(store, night):
    [change] = night("lesson: Deploy through the host kestrel. // The direct route timed out twice.")
    approve_all(store, actor=OPERATOR)
    edit_entries(store, {change.entry_id: Edit("Deploy through the host osprey.")}, actor=OPERATOR)
    [served] = recall(store, "deploy through the host", actor=OPERATOR)
    quotes = " ".join(cited.quote for cited in served.evidence)
    assert ("kestrel" in quotes, "timed out twice" in quotes) == (False, True)
    project(store)
    assert verify_store(store) == []


def test_a_change_lapses_when_its_entry_gains_a_sign(store, night):
    [first] = night("fact: The limit is 5.")
    approve_all(store, actor=OPERATOR)
    [repeat] = night("fact: The limit is 5.")
    edit_entries(store, {first.entry_id: Edit("The limit is -5.")}, actor=OPERATOR)
    assert list(approve_all(store, actor=OPERATOR).skipped) == [repeat.pk]
    assert memory(store) == {"The limit is -5.": "active"}
