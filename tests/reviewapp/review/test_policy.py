from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.enums import Kind, Trust
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.recall import recall
from reviewapp.repository.projection import drift
from reviewapp.review.decisions import approve, reject
from reviewapp.review.policy import CLASSES, set_policy
from reviewapp.review.undoing import undo
from tests.memoryapp.erasure.support import erase_entry, exclude
from tests.support.helpers import RULE, session
from tests.support.proposals import NEW, OLD, memory, propose, quarantine, remember, state_of

EXAMPLES = {
    "repeats": lambda store, entry: propose(store, None, "reinforce", entry),
    "episodes": lambda store, entry: propose(store, None, "reinforce", entry, content={"episodes": ("It worked.",)}),
    "preferences": lambda store, entry: propose(store, RULE, content={"kind": Kind.PREFERENCE}),
    "facts": lambda store, entry: propose(store, "Prices are in cents."),
    "procedures": lambda store, entry: propose(store, "Run make.", content={"kind": Kind.PROCEDURE}),
    "records": lambda store, entry: propose(store, "Mended the build.", "record", page="sessions/2026-03/1.md"),
    "tidying": lambda store, entry: propose(store, None, "move", entry, page="knowledge/ports.md"),
    "ageing": lambda store, entry: propose(store, None, "stale", entry, cause="silence"),
}


def served(store):
    return [entry.text for entry in recall(store, "gateway port")]


@pytest.mark.parametrize("name", [None, *CLASSES])
def test_a_class_approves_its_own_changes_and_no_others(store, name):
    entry = remember(store, OLD)
    if name:
        set_policy(store, actor=OPERATOR, classes=[name])
    approved = [each for each in CLASSES if EXAMPLES[each](store, entry).state == "approved"]
    assert approved == ([name] if name else [])


def test_some_changes_wait_whatever_the_policy(store):
    entry, turned_down = remember(store, OLD), propose(store, "Skip the tests.")
    reject(store, [turned_down.pk], actor=OPERATOR)
    earlier = propose(store, "It was in the queue already.")
    set_policy(store, actor=OPERATOR, classes=CLASSES)
    waiting = [
        earlier,
        quarantine(store),
        propose(store, NEW, "supersede", entry),
        propose(store, NEW, "conflict", entry),
        propose(store, "The gateway is on 8080.", "reinforce", entry),
        propose(store, None, "reinforce", entry, cause="feedback"),
        propose(store, None, "reinforce", entry, format="suggestion"),
        propose(store, None, "stale", entry, cause="document"),
        propose(store, "Leave the tests out.", resembles=turned_down),
        propose(store, "The agent thinks so.", content={"trust": Trust.AGENT}),
        propose(store, "It has a high risk.", risk="high"),
    ]
    with time_machine.travel(timezone.now() + timedelta(days=400)):
        assert propose(store, RULE).state == "approved"
    assert {state_of(change) for change in waiting} == {"pending"}


def test_the_policy_is_audited_and_once_undone_leaves_the_entry_to_people(store, dream_over):
    set_policy(store, actor=OPERATOR, classes=["preferences", "facts", "repeats"])
    [change] = dream_over(session(RULE))
    assert (change.state, change.decided_by, memory(store)) == ("approved", "policy", {RULE: "active"})
    assert store.audit_events.get(action="change.approved").actor_kind == "policy"
    assert list(drift(store)) == []
    undo(store, [change.pk], actor=OPERATOR)
    [folded] = dream_over(session(RULE, id="s2", day=2))
    assert (folded.state, memory(store)) == ("pending", {})


def test_an_entry_is_withheld_only_while_its_replacement_waits(store):
    replacement = propose(store, NEW, "supersede", remember(store, OLD))
    assert served(store) == [OLD]
    set_policy(store, actor=OPERATOR, withholds=True)
    assert served(store) == []
    reject(store, [replacement.pk], actor=OPERATOR)
    assert served(store) == [OLD]
    undo(store, [replacement.pk], actor=OPERATOR)
    assert served(store) == []
    approve(store, [replacement.pk], actor=OPERATOR)
    assert (served(store), store.withholdings.count()) == ([NEW], 0)
    assert store.audit_events.filter(action="entry.withheld").count() == 2


def test_a_withholding_ends_with_its_change_or_its_policy_and_no_planted_claim_makes_one(store):
    set_policy(store, actor=OPERATOR, withholds=True)
    entry = remember(store, OLD)
    quarantine(store, NEW, op="supersede", target=entry)
    assert served(store) == [OLD]
    ends = {
        "The gateway has moved to 7070.": lambda change: exclude(store, change.evidence.get().source.external_id),
        "Gateway traffic now uses 6060.": lambda change: erase_entry(store, change.entry_id),
        NEW: lambda change: set_policy(store, actor=OPERATOR, withholds=False),
    }
    for text, end in ends.items():
        replacement = propose(store, text, "supersede", entry)
        assert served(store) == []
        end(replacement)
        assert served(store) == [OLD]


def test_only_an_owner_sets_a_policy_and_only_a_sound_one(store, user_with):
    with pytest.raises(Forbidden):
        set_policy(store, actor=Actor.of(user_with("reviewer")), classes=["facts"])
    with pytest.raises(DreamdeskError, match="'conflicts' is not a class"):
        set_policy(store, actor=OPERATOR, classes=["conflicts"])
    with pytest.raises(DreamdeskError, match="1 to 365 days"):
        set_policy(store, actor=OPERATOR, old_days=0)


def test_the_command_and_the_form(store, cli, client, user_with):
    assert cli("policy", "--json").json == {"approve": [], "withhold": False, "old_days": 7}
    assert cli("policy", "--approve", "tidying,repeats", "--withhold", "--json").json["approve"] == [
        "repeats",
        "tidying",
    ]
    assert cli("policy", "--approve", "none", "--json").json == {"approve": [], "withhold": True, "old_days": 7}
    client.force_login(user_with("owner"))
    client.post("/s/default/settings/review/", {"form": "policy", "classes": ["facts"], "old_days": 3})
    assert cli("policy", "--json").json == {"approve": ["facts"], "withhold": False, "old_days": 3}
