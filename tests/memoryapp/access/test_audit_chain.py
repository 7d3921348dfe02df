import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.models import Turn
from reviewapp.auditing.verification import verify_store
from reviewapp.review.decisions import approve, reject
from tests.support.helpers import OTHER_RULE, RULE, session


@pytest.fixture(autouse=True)
def reviewed(store, dream_over):
    first, second = dream_over(session(RULE, OTHER_RULE, title="Heron"))
    approve(store, [first.pk], actor=OPERATOR, text="Lint first.")
    reject(store, [second.pk], actor=OPERATOR, reason="Outdated")


def test_each_write_is_an_event_without_text(store):
    events = store.audit_events.order_by("number")
    actions = [event.action for event in events if event.action != "change.proposed"]
    assert actions == [
        *("store.created", "version.created", "source.new", "dream.started", "dream.done"),
        *("source.closed", "change.edited", "change.approved", "version.created", "change.rejected"),
    ]
    assert events.filter(action="change.proposed").count() == store.changes.count()
    assert not any(word in str(list(events.values())) for word in ("Lint", "linter", "Heron", "Outdated", "Ines"))
    assert verify_store(store) == []


@pytest.mark.parametrize(
    ("tamper", "message"),
    [
        (lambda events: events.filter(number=3).update(actor_kind="user"), "event 3 was altered"),
        (lambda events: events.filter(number=3).update(details={}), "event 3 was altered"),
        (lambda events: events.filter(number=3).delete(), "lacks the events from 3 to 3"),
        (lambda events: events.order_by("number").last().delete(), "does not end as recorded"),
    ],
)
def test_tampering_is_found(store, tamper, message):
    tamper(store.audit_events)
    [fault] = verify_store(store)
    assert fault.check == "audit"
    assert message in fault.message


def test_a_quote_that_no_longer_matches_is_found(store):
    Turn.objects.filter(number=0).update(text="Something else.")
    assert {fault.check for fault in verify_store(store)} == {"quotes"}
