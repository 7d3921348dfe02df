"""Two members and two reviewers join the random histories, for the promises about loss, stale screens and privacy."""

import os
from contextlib import suppress

import pytest
from django.conf import settings as django_settings
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import invariant, precondition, rule, run_state_machine_as_test

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.speakers import link_speaker
from memoryapp.accounts.stores import grant_role
from memoryapp.accounts.tokens import issue_token
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.editing.by_hand import add_entries
from memoryapp.erasure.forget import forget, restore
from memoryapp.ingest.files import ingest
from memoryapp.ingest.incognito_rules import set_paused
from memoryapp.privacy.closures import closures_in_force, reopen
from memoryapp.privacy.sharing import set_shared
from reviewapp.agents.local import LocalMemory
from reviewapp.review.decisions import approve, reject
from reviewapp.review.stamps import stamps_of
from reviewapp.review.undoing import undo
from tests.memoryapp.erasure.histories import CLAIMS, PICK, SESSIONS, Histories, markers_in, one_of
from tests.memoryapp.erasure.support import claims
from tests.support.helpers import session, write

MEMBERS, REVIEWERS = ("ada", "bo"), ("rex", "rita")
MEMBER, REVIEWER = st.sampled_from(MEMBERS), st.sampled_from(REVIEWERS)
DECISION = ("state", "text", "edited_text", "decided_by", "decided_at")


def other(pair, name):
    return pair[name == pair[0]]


class TeamHistories(Histories):
    def __init__(self):
        super().__init__()
        roles = dict.fromkeys(MEMBERS, "member") | dict.fromkeys(REVIEWERS, "reviewer")
        self.people = {
            name: Actor.of(grant_role(self.store, name, role, actor=OPERATOR).user) for name, role in roles.items()
        }
        for name in MEMBERS:
            link_speaker(self.store, name, name.title(), actor=OPERATOR)
        self.agents = {
            name: LocalMemory.of_token(issue_token(self.store, actor=OPERATOR, member=name)[0]) for name in MEMBERS
        }
        self.hands = {name: self.people[MEMBERS[number % 2]] for number, name in enumerate(SESSIONS)}
        self.shared, self.turns, self.entries, self.namesakes = set(), {}, {}, 0

    def source_of(self, name):
        return self.store.sources.filter(external_id=f"s{SESSIONS.index(name)}").order_by("pk").first()

    def change_ids(self):
        return list(self.store.changes.filter(op="add").order_by("pk").values_list("pk", flat=True))

    def decision_on(self, pk):
        return self.store.changes.values_list(*DECISION).get(pk=pk)

    @rule()
    def pause_or_resume(self):
        self.store.refresh_from_db()
        set_paused(self.store, not self.store.is_paused, actor=OPERATOR)

    @rule(pick=PICK, who=st.sampled_from([*MEMBERS, None]), is_incognito=st.booleans())
    def hand_in_another_session_with_the_same_id(self, pick, who, is_incognito):
        self.namesakes += 1
        stored = [name for name in SESSIONS if self.source_of(name)]
        source = self.source_of(one_of(stored, pick))
        said = [f"How far is stop {self.namesakes}?", *["#incognito"] * is_incognito]
        transcript = session(*said, id=source.external_id, day=28, project=f"trip{self.namesakes}")
        report = ingest(self.store, [write(self.root / "in.json", transcript)], actor=self.people.get(who, OPERATOR))
        assert source.pk not in report.sources or source.is_incognito

    @precondition(change_ids)
    @rule(pick=PICK, who=REVIEWER, meanwhile=st.lists(st.sampled_from([approve, reject, undo]), max_size=3), act=PICK)
    def decide_from_a_screen_that_a_colleague_may_have_overtaken(self, pick, who, meanwhile, act):
        pk = one_of(self.change_ids(), pick)
        seen, shown = stamps_of(self.store, [pk]), self.decision_on(pk)
        for action in meanwhile:
            self.decide_as(other(REVIEWERS, who), action, pk)
        before, memory = self.decision_on(pk), claims(self.store)
        decided = self.decide_as(who, one_of([approve, reject, undo], act), pk, seen)
        if before != shown or not decided:
            assert (decided, self.decision_on(pk)[1:], claims(self.store)) == (False, before[1:], memory)

    def decide_as(self, who, action, pk, seen=None):
        """Returns whether it was reported as done, having checked that the report is true."""
        change = self.store.changes.get(pk=pk)
        try:
            decision = action(self.store, [pk], actor=self.people[who], seen=seen)
        except DreamdeskError:  # such as an approval that is too old to undo
            return False
        if pk not in decision.decided:
            assert decision.skipped[pk]
            return False
        assert self.decision_on(pk)[0] == {approve: "approved", reject: "rejected", undo: "pending"}[action]
        assert (change.entry_id in {entry.id for entry in claims(self.store)}) == (action == approve)
        if action == approve:
            self.note_approved(decision)
        elif action == reject:
            self.rejected.add(change.text)
        else:
            self.rejected.discard(change.text)
            self.asked_for.update(markers_in(change.text))
        return True

    @rule(name=st.sampled_from(SESSIONS), who=MEMBER, is_shared=st.booleans())
    def share(self, name, who, is_shared):
        if (source := self.source_of(name)) and not source.is_incognito:
            with suppress(NotFound):
                set_shared(self.store, [source], is_shared, actor=self.people[who])
                assert self.hands[name] == self.people[who]
                (self.shared.add if is_shared else self.shared.discard)(name)

    @precondition(lambda self: closures_in_force(self.store).exists())
    @rule(pick=PICK)
    def reopen(self, pick):
        reopen(self.store, one_of(list(closures_in_force(self.store)), pick).source, actor=OPERATOR)

    @rule(who=MEMBER)
    def delete_what_someone_else_wrote_about_oneself(self, who):
        self.namesakes += 1
        [entry] = add_entries(self.store, [f"{who.title()} lives at number {self.namesakes}."], actor=OPERATOR)
        colleague = self.people[other(MEMBERS, who)]
        with pytest.raises(Forbidden):
            forget(self.store, [entry.id], actor=colleague)
        forget(self.store, [entry.id], actor=self.people[who])
        with pytest.raises(Forbidden):
            restore(self.store, entry.id, actor=colleague)

    @invariant()
    def nothing_is_destroyed_unasked(self):
        sources = {name: self.source_of(name) for name in SESSIONS}
        turns = {name: source.turns.count() for name, source in sources.items() if source}
        assert {name for name, had in self.turns.items() if turns[name] < had} <= self.asked_for
        entries = {entry.id: entry for entry in claims(self.store, with_past=True)}
        excluded = {source.pk for name, source in sources.items() if source and name in self.asked_for}
        for lost in (entry for pk, entry in self.entries.items() if pk not in entries):
            assert self.asked_for.intersection(markers_in(lost.text)) or excluded.intersection(lost.sources), lost
        self.turns, self.entries, self.asked_for = turns, entries, set()

    @invariant()
    def what_shows_as_undecided_or_rejected_is_not_in_memory(self):
        current = {entry.id for entry in claims(self.store)}
        unapproved = self.store.changes.filter(op="add").exclude(state="approved")
        approved = self.store.changes.filter(state="approved").values("entry")
        assert not current.intersection(unapproved.exclude(entry__in=approved).values_list("entry", flat=True))

    @invariant()
    def a_session_is_served_only_to_its_own_people_and_never_when_closed(self):
        closed = set(closures_in_force(self.store).values_list("source", flat=True))
        for who, agent in self.agents.items():
            served = str([agent.recall(" ".join([*SESSIONS, *CLAIMS]), deep=True), agent.list_pages(), agent.grep(".")])
            for name in (name for name in SESSIONS if name in served.lower()):
                assert self.hands[name] == self.people[who] or name in self.shared
                assert self.source_of(name).pk not in closed


@pytest.mark.histories
def test_the_promises_hold_in_any_history(db, monkeypatch):
    monkeypatch.setattr(django_settings, "HOME", django_settings.HOME)  # each history has its own
    runs = int(os.environ.get("HISTORIES", "8"))  # more find more
    options = settings(
        max_examples=runs,
        stateful_step_count=25,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(seed(int(os.environ.get("HISTORY_SEED", "5")))(TeamHistories), settings=options)
