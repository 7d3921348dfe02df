"""Random histories of a store, with the promises about review, deletion and rollback checked after every step.

Each claim and each session has a marker word of its own. The machine keeps only which of them must be gone.
"""

import tempfile
from datetime import timedelta
from pathlib import Path

from django.conf import settings as django_settings
from django.db import transaction
from django.db.models import F
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
)

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.editing.by_hand import Edit, edit_entries
from memoryapp.entries.version_window import version_at, window_start
from memoryapp.erasure import requests
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.forget import erase_overdue, forget, forgotten, restore
from memoryapp.erasure.receipts import Receipt
from memoryapp.ingest.files import ingest
from memoryapp.privacy.legal_holds import holds_in_force, place_hold, release_hold
from memoryapp.recall import recall
from memoryapp.serving.export import export
from reviewapp.auditing.verification import verify_store
from reviewapp.dreams.lifecycle import dream_jobs, start_dream
from reviewapp.repository.pruning import prune
from reviewapp.review.decisions import approve, approve_all, pending_changes, reject
from reviewapp.review.rollback import plan_revert, revert, roll_back
from reviewapp.review.undoing import undo
from tests.memoryapp.erasure.support import claims, erase_words, everything
from tests.support.helpers import session, write
from workers.runner import finish_dream, run_job

CLAIMS = {
    "quorvex": "Always run the Quorvex linter before you commit.",
    "blenthar": "Never push directly to the Blenthar branch.",
    "zanzibrook": "Always call the merger Zanzibrook in my notes.",
    "mirlowe": "We decided to keep all money in Mirlowe cents.",
    "tavrish": "Never store uploads on the Tavrish disk.",
}
SESSIONS = ("ondrelle", "pashwick", "gulmarrow", "vintresk")
PICK = st.integers(0, 99)


def markers_in(text):
    return [marker for marker in CLAIMS if marker in text.lower()]


def marker_of(text):
    return markers_in(text)[0]


def one_of(choices, pick):
    return choices[pick % len(choices)]


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.atomic = tempfile.TemporaryDirectory(), transaction.atomic()
        self.atomic.__enter__()
        self.root = Path(self.folder.name)
        django_settings.HOME = self.root / "home"
        self.store = ensure_store("default")
        export(self.store, self.root / "out", actor=OPERATOR)
        self.said = {name: [] for name in SESSIONS}
        self.gone, self.forgotten, self.rejected, self.approved, self.deferred = set(), set(), set(), set(), set()
        self.snapshots, self.running = {}, None
        self.hands = dict.fromkeys(SESSIONS, OPERATOR)  # who hands in each session
        self.asked_for = set()  # the claims and sessions that this step was asked to take out of memory

    def teardown(self):
        try:
            assert verify_store(self.store) == []
        finally:
            transaction.set_rollback(True)
            self.atomic.__exit__(None, None, None)
            self.folder.cleanup()

    @property
    def is_held(self):
        return holds_in_force(self.store).exists()

    def pending(self):
        return list(pending_changes(self.store).exclude(op="record"))

    def open_claims(self):
        """The current ones, less those that only a hold keeps."""
        return [entry for entry in claims(self.store) if not self.store.withholdings.filter(entry=entry.id)]

    def take_out(self, marker):
        self.asked_for.add(marker)
        (self.deferred if self.is_held and marker not in self.gone else self.gone).add(marker)

    @initialize(first=st.lists(st.sampled_from(sorted(CLAIMS)), min_size=2, max_size=4, unique=True))
    def begin(self, first):
        self.ingest(SESSIONS[0], first, "")
        self.dream()
        self.approve_everything()

    @rule(
        name=st.sampled_from(SESSIONS),
        more=st.lists(st.sampled_from(sorted(CLAIMS)), max_size=2),
        hidden=st.sampled_from([""] * 4 + ["by its own flag", "by a switch"]),
    )
    def ingest(self, name, more, hidden):
        """A new session, a grown one, or the same again."""
        self.said[name] += more
        said = [f"Can you tidy up the {name.title()} changelog for me?", *map(CLAIMS.get, self.said[name])]
        number = SESSIONS.index(name)
        fields = {"title": name.title(), "incognito": hidden == "by its own flag"}
        file = write(self.root / "in.json", session(*said, id=f"s{number}", day=number + 1, **fields))
        self.store.refresh_from_db()
        is_new = not self.store.sources.filter(external_id=f"s{number}").exists()
        assert ingest(self.store, [file], actor=self.hands[name], incognito=hidden == "by a switch").errors == []
        finish(self.store)
        if fields["incognito"] or (is_new and (hidden or self.store.is_paused)):
            self.take_out(name)

    @rule()
    def leave_a_dream_in_flight(self):
        self.running = start_dream(self.store, actor=OPERATOR)
        for job in dream_jobs(self.store).filter(task="analyze"):
            run_job(job.pk)

    @rule(again=st.booleans())
    def dream(self, again=False):
        dream, self.running = self.running or start_dream(self.store, actor=OPERATOR, again=again), None
        if dream:
            finish_dream(dream)
            assert (dream.state, dream.error) == ("done", "")

    @rule()
    def approve_everything(self):
        self.note_approved(approve_all(self.store, actor=OPERATOR))

    @precondition(pending)
    @rule(pick=PICK, how=st.sampled_from(["approve", "edit", "reject"]))
    def decide(self, pick, how):
        change = one_of(self.pending(), pick)
        if how == "reject":
            reject(self.store, [change.pk], actor=OPERATOR)
            self.rejected |= {change.text} if change.op == "add" else set()
        elif marker_of(change.text) not in self.forgotten | self.deferred:
            text = f"On weekdays: {change.text}" if how == "edit" and change.op == "add" else None
            self.note_approved(approve(self.store, [change.pk], actor=OPERATOR, text=text))

    def note_approved(self, decision):
        self.approved.update(self.store.changes.filter(pk__in=decision.decided).values_list("entry", flat=True))

    @precondition(open_claims)
    @rule(pick=PICK)
    def edit_by_hand(self, pick):
        entry = one_of(self.open_claims(), pick)
        marker = marker_of(entry.text)
        if marker not in self.forgotten | self.deferred:
            edit_entries(self.store, {entry.id: Edit(f"Mind {marker.title()} in week {pick}.")}, actor=OPERATOR)

    @rule(pick=PICK, is_undo=st.booleans())
    def take_an_approval_back(self, pick, is_undo):
        oldest = version_at(self.store, window_start(self.store))
        if approved := list(self.store.changes.filter(state="approved", version__gt=oldest).order_by("pk")):
            change = one_of(approved, pick)
            self.asked_for.update(markers_in(change.text))
            if is_undo:
                undo(self.store, [change.pk], actor=OPERATOR)
            elif plan_revert(self.store, [change]):
                revert(self.store, "revert_change", change.pk, actor=OPERATOR)

    @precondition(open_claims)
    @rule(pick=PICK)
    def forget(self, pick):
        marker = marker_of(one_of(self.open_claims(), pick).text)
        forget(self.store, [each.id for each in claims(self.store) if marker in each.text.lower()], actor=OPERATOR)
        self.forgotten.add(marker)
        self.asked_for.add(marker)

    def forgotten_claims(self):
        return [each.entry for each in forgotten(self.store, actor=OPERATOR) if markers_in(each.entry.text)]

    @precondition(forgotten_claims)
    @rule(pick=PICK)
    def restore(self, pick):
        entry = one_of(self.forgotten_claims(), pick)
        restore(self.store, entry.id, actor=OPERATOR)
        self.forgotten.discard(marker_of(entry.text))

    @precondition(open_claims)
    @rule(pick=PICK)
    def erase_an_entry(self, pick):
        entry = one_of(self.open_claims(), pick)
        asked = requests.of_entries(self.store, [entry.id], actor=OPERATOR)
        erasure = requests.erase(requests.with_names(asked, [marker_of(entry.text).title()]))
        assert Receipt(erasure).outcome in (("deferred",) if self.is_held else ("verified", "names_remain"))
        self.take_out(marker_of(entry.text))

    @rule(marker=st.sampled_from([*CLAIMS, *SESSIONS]))
    def erase_a_phrase(self, marker):
        assert not erase_words(self.store, marker.upper()).has_failed
        self.take_out(marker)

    @rule(pick=PICK)
    def exclude(self, pick):
        sessions = self.store.sources.filter(format="native").order_by("pk")
        name = one_of(list(sessions.values_list("external_id", flat=True)), pick)
        first = sessions.filter(external_id=name).first()  # a later one only has the same id
        assert not Receipt(requests.erase(requests.of_exclusion(self.store, first.pk, actor=OPERATOR))).has_failed
        self.take_out(SESSIONS[int(name[1:])])

    @rule(pick=PICK)
    def roll_back(self, pick):
        oldest = version_at(self.store, window_start(self.store))
        number = one_of([each for each in sorted(self.snapshots) if each >= oldest], pick)
        roll_back(self.store, number, actor=OPERATOR)
        self.asked_for.update(CLAIMS)
        out = self.gone | self.forgotten | self.deferred | {marker_of(text) for text in self.rejected}
        kept = set(self.store.sources.filter(is_incognito=False).values_list("pk", flat=True))
        due = {e.id for e in self.snapshots[number] if marker_of(e.text) not in out and kept.intersection(e.sources)}
        assert due <= {entry.id for entry in claims(self.store)}

    @rule()
    def a_month_passes_and_is_pruned(self):
        self.store.versions.update(at=F("at") - timedelta(days=31), commit="")
        overdue = {marker_of(entry.text) for entry in self.forgotten_claims()}
        erase_overdue(self.store)
        assert prune(self.store) == 0 or not self.is_held
        for marker in overdue & self.forgotten:
            self.take_out(marker)
        everything(self.store)

    @rule()
    def place_or_release_a_hold(self):
        if not self.is_held:
            place_hold(self.store, actor=OPERATOR)
            return
        release_hold(self.store, holds_in_force(self.store).get().pk, actor=OPERATOR)
        finish(self.store)
        self.asked_for |= self.deferred
        self.gone, self.deferred = self.gone | self.deferred, set()

    @invariant()
    def what_was_erased_or_incognito_is_nowhere(self):
        stored = everything(self.store, self.root / "out")
        assert [marker for marker in self.gone if marker in stored] == []

    @invariant()
    def agents_get_only_what_is_approved_and_still_in(self):
        self.store.refresh_from_db()
        self.snapshots[self.store.version] = claims(self.store)
        found = recall(self.store, " ".join([*CLAIMS, *SESSIONS]), deep=True, budget=100_000)
        served = str([(each.text, each.page, [cited.quote for cited in each.evidence]) for each in found]).lower()
        assert [marker for marker in self.forgotten | self.deferred if marker in served] == []
        assert {entry.id for entry in claims(self.store)} <= self.approved

    @invariant()
    def what_was_rejected_is_not_proposed_again(self):
        assert not self.rejected.intersection(change.text for change in self.pending() if change.op == "add")
