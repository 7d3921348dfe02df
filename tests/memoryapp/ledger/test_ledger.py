"""What ended access or kept something out after a backup stays so when its ledger is applied."""

import json
import secrets
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth import authenticate
from django.db import transaction

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.access.persons import links_in
from memoryapp.accounts import invitations
from memoryapp.accounts.oidc import user_for
from memoryapp.accounts.signin import set_password
from memoryapp.accounts.speakers import link_speaker, unlink_speaker
from memoryapp.accounts.stores import ensure_store, grant_role, remove_member, set_settings
from memoryapp.accounts.tokens import issue_token, revoke_token
from memoryapp.core.errors import DreamdeskError
from memoryapp.editing.by_hand import Edit, edit_entries, pin_entries
from memoryapp.erasure import requests
from memoryapp.erasure.finishing import finish
from memoryapp.erasure.forget import forget, restore
from memoryapp.erasure.retention import set_retention
from memoryapp.erasure.unblock import lift_block
from memoryapp.ingest import incognito_rules, watched_folders
from memoryapp.ledger import document
from memoryapp.models import EntryRevision, Sharing, Store, Turn, Version
from memoryapp.privacy.closures import close_sessions, closures_in_force
from memoryapp.privacy.legal_holds import held_sources, place_hold, release_hold
from memoryapp.privacy.sharing import set_shared
from memoryapp.rows.revisions import find_entry
from memoryapp.serving.export import export, mirrors, start_mirror, stop_mirror
from memoryapp.serving.profiles import find_profile, save_profile
from reviewapp.auditing.verification import verify_store
from reviewapp.cases.saving import save_case
from reviewapp.changes.operations import Op
from reviewapp.erasure.ledger_parts import ALL_PARTS
from reviewapp.models.policy import Digest, Policy
from reviewapp.monitoring.digests import set_digest
from reviewapp.project.backups import settle
from reviewapp.review.decisions import reject
from reviewapp.review.policy import set_policy
from reviewapp.review.rollback import revert, roll_back
from reviewapp.review.undoing import undo
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.proposals import memory, propose, remember, state_of

NAMED = "Always copy Zanzibrook on release notes."
OLD_PASSWORD, NEW_PASSWORD, NEWEST_PASSWORD = (f"{word} by the harbour" for word in ("lanterns", "gulls", "cranes"))


def written_now():
    return json.loads(json.dumps(document.ledger(ALL_PARTS)))


def restored_after(store, act, **details):
    """Returns the ledger as it is after `act`, and leaves the store as if restored from a backup made before."""
    with transaction.atomic():
        act()
        written = written_now()
        transaction.set_rollback(True)
    store.refresh_from_db()
    document.note_restore(store, **details)
    return written


def apply(store, written):
    """Twice, since the second time must change nothing."""
    document.apply_ledger(written, ALL_PARTS)
    document.apply_ledger(written, ALL_PARTS)
    assert document.last_applied(written) == {}
    settle()
    store.refresh_from_db()
    assert verify_store(store) == []


def roles_in(store):
    return dict(store.memberships.values_list("user__username", "role"))


def test_roles_and_tokens_that_ended_stay_ended_and_none_is_given(store, user_with):
    users = {name: user_with("owner", name) for name in ("gone", "demoted", "returned")}
    user_with("member", "promoted")
    tokens = {name: issue_token(store, actor=Actor.of(user))[0] for name, user in users.items()}
    revoked, kept = (issue_token(store, actor=OPERATOR)[0] for _ in range(2))

    def act():
        for name in ("gone", "returned"):
            remove_member(store, name, actor=OPERATOR)
        for name, role in {"demoted": "auditor", "returned": "owner", "promoted": "owner", "new": "owner"}.items():
            grant_role(store, name, role, actor=OPERATOR)
        revoke_token(store, revoked.pk, actor=OPERATOR)

    written = restored_after(store, act)
    tokens["made meanwhile"] = issue_token(store, actor=Actor.of(users["gone"]))[0]
    apply(store, written)
    assert roles_in(store) == {"demoted": "auditor", "returned": "owner", "promoted": "member"}
    assert list(store.tokens.filter(revoked_at=None)) == [kept]


@pytest.mark.parametrize("how", ["edit", "undo", "revert", "rollback"])
def test_a_wording_that_was_corrected_or_taken_back_leaves_memory(store, how, cli, tmp_path):
    kept, wrong = remember(store, RULE), remember(store, NAMED)
    acts = {
        "edit": lambda: edit_entries(store, {wrong.entry_id: Edit("Copy nobody on release notes.")}, actor=OPERATOR),
        "undo": lambda: undo(store, [wrong.pk], actor=OPERATOR),
        "revert": lambda: revert(store, Version.Cause.REVERT_CHANGE, wrong.pk, actor=OPERATOR),
        "rollback": lambda: roll_back(store, 2, actor=OPERATOR),
    }
    written = restored_after(store, lambda: (acts[how](), pin_entries(store, [kept.entry_id], actor=OPERATOR)))
    (path := tmp_path / "ledger.json").write_text(json.dumps(written))
    assert "having been corrected or taken back since: 1." in cli("ledger", path, "--apply").out
    apply(store, written)
    assert (memory(store), state_of(wrong)) == ({RULE: "active"}, "reverted")
    assert EntryRevision.objects.filter(text=NAMED).exists()


def test_an_episode_that_was_taken_out_goes_alone_and_a_newer_wording_stays(store):
    ids = [remember(store, RULE, content={"episodes": ("It worked.", NAMED)}).entry_id, remember(store, NAMED).entry_id]
    edits = {ids[0]: Edit(without_episodes=[1]), ids[1]: Edit("Copy nobody on release notes.")}
    written = restored_after(store, lambda: edit_entries(store, edits, actor=OPERATOR))
    edit_entries(store, {ids[1]: Edit(OTHER_RULE)}, actor=OPERATOR)
    apply(store, written)
    assert (set(memory(store)), find_entry(store, ids[0]).episodes) == ({RULE, OTHER_RULE}, ("It worked.",))


def test_a_ledger_undoes_nothing_that_came_after_what_it_says(store, user_with):
    entry = remember(store, RULE).entry_id
    user_with("member", "ines")
    remove_member(store, "ines", actor=OPERATOR)
    rule = incognito_rules.add_rule(store, "project", "side-*", actor=OPERATOR)
    forget(store, [entry], actor=OPERATOR)
    older = written_now()
    restore(store, entry, actor=OPERATOR)
    newer = restored_after(store, lambda: remember(store, OTHER_RULE))
    user_with("member", "ines")
    incognito_rules.remove_rule(store, rule.pk, actor=OPERATOR)
    for written in (older, newer):
        apply(store, written)
    assert (document.is_old(older), document.is_old(newer)) == (True, False)
    assert (roles_in(store), store.incognito_rules.count(), memory(store)) == ({"ines": "member"}, 0, {RULE: "active"})


def test_an_invitation_that_ended_opens_nothing(store):
    names = ("withdrawn", "replaced", "accepted", "open")
    links = {name: invitations.invite(store, name, "owner", actor=OPERATOR) for name in names}

    def act():
        invitations.withdraw(store, invitations.find_invitation(links["withdrawn"]).pk, actor=OPERATOR)
        invitations.invite(store, "replaced", "member", actor=OPERATOR)
        invitations.accept_as_new(invitations.find_invitation(links["accepted"]), OLD_PASSWORD)

    written = restored_after(store, act)
    links["since"] = invitations.invite(store, "since", "member", actor=OPERATOR)
    apply(store, written)
    assert [name for name, link in links.items() if invitations.find_invitation(link)] == ["open", "since"]


def test_the_newest_password_stands_and_a_provider_keeps_its_tie(store, user_with):
    users = {name: user_with("member", name) for name in ("ines", "left", "again", "sso@example.com")}
    for user in users.values():
        set_password(user, OLD_PASSWORD)
    claims = {"iss": "https://id.example.com", "sub": "1", "email": "sso@example.com", "email_verified": True}

    def act():
        remove_member(store, "left", actor=OPERATOR)
        for name in ("ines", "left", "again"):
            set_password(users[name], NEW_PASSWORD)
        user_for(claims)

    written = restored_after(store, act)
    set_password(users["again"], NEWEST_PASSWORD)
    apply(store, written)
    passwords = (OLD_PASSWORD, NEW_PASSWORD, NEWEST_PASSWORD)
    working = {name: [word for word in passwords if authenticate(username=name, password=word)] for name in users}
    assert list(working.values()) == [[NEW_PASSWORD], [NEW_PASSWORD], [NEWEST_PASSWORD], []]
    with pytest.raises(DreamdeskError, match="tied to another account"):
        user_for(claims | {"sub": "2"})


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({}, {"projects": ["shop"], "allows_deep": False}, {"projects": ["shop"], "allows_deep": False}),
        ({"kinds": ["fact"], "allows_deep": False}, {"kinds": [], "allows_deep": True}, {"kinds": ["fact"]}),
        ({"projects": ["shop", "atlas"]}, {"projects": ["shop", "payroll"]}, {"projects": ["shop"]}),
        ({"projects": ["atlas"]}, {"projects": ["shop"]}, {"projects": ["shop"]}),
        ({"pages": ["skills/", "notes/a"]}, {"pages": ["skills/a", "notes/"]}, {"pages": ["notes/a", "skills/a"]}),
    ],
)
def test_a_profile_is_narrowed_and_never_widened(store, before, after, expected):
    save_profile(store, "ops", actor=OPERATOR, **before)
    apply(store, restored_after(store, lambda: save_profile(store, "ops", actor=OPERATOR, **after)))
    edit, expected = find_profile(store, "ops"), before | expected
    assert {name: getattr(edit, name) for name in expected} == expected


def test_rules_and_pauses_keep_out_what_they_did(store, hand_in):
    def act():
        incognito_rules.add_rule(store, "project", "quillfeather-*", actor=OPERATOR)
        with time_machine.travel("2026-03-02T08:00:00Z") as clock:
            incognito_rules.set_paused(store, True, actor=OPERATOR)
            clock.shift(timedelta(hours=2))
            incognito_rules.set_paused(store, False, actor=OPERATOR)

    written = restored_after(store, act)
    assert "quillfeather" not in json.dumps(written).lower()
    apply(store, written)
    results = hand_in(session(RULE), project="quillfeather-merger")
    results += hand_in(session(RULE, id="paused", day=2), session(RULE, id="later", day=3))
    assert [result.state for result in results] == ["incognito", "incognito", "new"]


@pytest.mark.parametrize("was_paused", [False, True])
def test_a_store_is_paused_as_it_last_was(store, was_paused):
    incognito_rules.set_paused(store, was_paused, actor=OPERATOR)
    apply(store, restored_after(store, lambda: incognito_rules.set_paused(store, not was_paused, actor=OPERATOR)))
    assert store.is_paused == store.pauses.filter(ended_at=None).exists() == (not was_paused)


def test_settings_that_were_cut_back_stay_so(store, configure, tmp_path):
    configure(smtp_url="smtp://127.0.0.1:1", webhook_hosts=("hooks.example.com",))
    addresses, hook = ["ines@example.com", "left@example.com"], "https://hooks.example.com/1"
    set_digest(store, actor=OPERATOR, recipients=addresses, webhook=hook, with_text=True)
    set_policy(store, actor=OPERATOR, classes=["facts", "repeats"])
    set_retention(store, 7, actor=OPERATOR, logs_questions=True)
    watched_folders.watch(store, tmp_path, actor=OPERATOR)

    def act():
        set_digest(store, actor=OPERATOR, recipients=addresses[:1], webhook="", with_text=False)
        set_policy(store, actor=OPERATOR, classes=["repeats", "records"], withholds=True)
        set_retention(store, 7, actor=OPERATOR, logs_questions=False)
        set_retention(store, None, actor=OPERATOR)
        watched_folders.unwatch(store, tmp_path, actor=OPERATOR)

    apply(store, restored_after(store, act))
    digest, policy = Digest.of(store), Policy.of(store)
    assert (digest.recipients, digest.webhook, digest.with_text) == (addresses[:1], "", False)
    assert (policy.classes, policy.withholds) == (["repeats"], True)
    assert (store.transcript_days, store.logs_questions, store.watched_folders.count()) == (None, False, 0)


def test_a_rejected_change_does_not_return_to_the_queue(store):
    approved = remember(store, "Routine work.", op=Op.RECORD, page="sessions/2026-03/1.md")
    expiry, private = propose(store, None, Op.EXPIRE, remember(store, RULE)), propose(store, NAMED)

    def act():
        undo(store, [approved.pk], actor=OPERATOR)
        reject(store, [approved.pk, expiry.pk, propose(store, "Dreamt later.").pk], actor=OPERATOR)
        reject(store, [private.pk], actor=OPERATOR, private=True)

    written = restored_after(store, act)
    since = propose(store, OTHER_RULE)  # on SQLite it has the id of the one that was dreamt later
    apply(store, written)
    assert [state_of(change) for change in (approved, expiry, private, since)] == ["rejected"] * 3 + ["pending"]
    assert (private.is_private, memory(store)) == (True, {RULE: "active"})


def test_sessions_stay_closed_unshared_and_whose_they_were(store, hand_in, user_with):
    closed, unshared, shared = (result.source for result in hand_in(*(session(RULE, id=name) for name in "abc")))
    set_shared(store, [unshared, shared], True, actor=OPERATOR)
    user_with("member", "wrong"), user_with("member", "right")
    link_speaker(store, "wrong", "Ines", actor=OPERATOR)

    def act():
        close_sessions(store, [closed.pk], "corrected", 7, actor=OPERATOR)
        set_shared(store, [unshared], False, actor=OPERATOR)
        unlink_speaker(store, "wrong", "Ines", actor=OPERATOR)
        link_speaker(store, "right", "Ines", actor=OPERATOR)

    apply(store, restored_after(store, act))
    assert list(closures_in_force(store).values_list("source", "cause")) == [(closed.pk, "corrected")]
    assert list(Sharing.objects.values_list("source", flat=True)) == [shared.pk]
    assert list(links_in(store).values_list("membership__user__username", "name")) == [("right", "Ines")]


@pytest.mark.parametrize("comes_first", [True, False])
def test_a_hold_and_a_closure_wait_for_a_session_that_the_backup_lacks(store, hand_in, comes_first):
    sessions = [session(RULE, id="other"), session(NAMED, id="held"), session(OTHER_RULE, id="released")]

    def act():
        held, released = (result.source.pk for result in hand_in(*sessions[1:]))
        place_hold(store, held, actor=OPERATOR)
        release_hold(store, place_hold(store, released, actor=OPERATOR).pk, actor=OPERATOR)
        close_sessions(store, [held], "corrected", 7, actor=OPERATOR)

    written = restored_after(store, act)
    if not comes_first:  # and by way of a second restore's ledger
        written = restored_after(store, lambda: document.apply_ledger(written, ALL_PARTS))
        apply(store, written)
    held = hand_in(*sessions)[1].source.pk
    if comes_first:
        apply(store, written)
    assert held_sources(store) == set(closures_in_force(store).values_list("source", flat=True)) == {held}


def test_erased_words_do_not_come_back_because_their_block_was_lifted(store, hand_in):
    hand_in(session(NAMED))

    def act():
        requests.erase(requests.of_phrases(store, ["Zanzibrook"], actor=OPERATOR))
        lift_block(store, store.blocks.first().pk, actor=OPERATOR)

    apply(store, restored_after(store, act))
    assert not Turn.objects.filter(text__contains="Zanzibrook").exists()


@pytest.mark.parametrize("is_drill", [False, True])
def test_erasures_reach_a_folder_that_was_first_exported_after_the_backup(store, tmp_path, is_drill):
    remember(store, NAMED)
    stopped, folder, narrow = (tmp_path / name for name in ("stopped", "wiki", "skills"))
    if not is_drill:
        start_mirror(store, stopped, actor=OPERATOR)

    def act():
        export(store, folder, actor=OPERATOR)
        save_profile(store, "skills", actor=OPERATOR, pages=["skills/"])
        start_mirror(store, narrow, actor=OPERATOR, profile="skills")
        if not is_drill:
            stop_mirror(store, stopped, actor=OPERATOR)

    apply(store, restored_after(store, act, **{"drill": 1} if is_drill else {}))
    assert [mirror.export.path for mirror in mirrors(store)] == ([] if is_drill else [str(narrow)])
    assert "Zanzibrook" not in "".join(page.read_text() for page in narrow.rglob("*.md"))
    requests.erase(requests.of_phrases(store, ["Zanzibrook"], actor=OPERATOR))
    assert ("Zanzibrook" in "".join(page.read_text() for page in folder.rglob("*.md"))) == is_drill


def test_a_store_that_the_backup_lacks_keeps_out_what_it_did(store, hand_in, tmp_path):
    def act():
        later = ensure_store("later")
        remember(later, RULE)
        export(later, tmp_path / "wiki", actor=OPERATOR)
        hand_in(session(OTHER_RULE), into=later, incognito=True)
        incognito_rules.add_rule(later, "project", "payroll", actor=OPERATOR)

    apply(store, restored_after(store, act))
    later = Store.objects.get(name="later")
    results = hand_in(session(OTHER_RULE), into=later) + hand_in(session(RULE, id="s2"), into=later, project="payroll")
    assert [result.state for result in results] == ["incognito"] * 2
    assert RULE in "".join(page.read_text() for page in (tmp_path / "wiki").rglob("*.md"))  # all that is left of it
    assert verify_store(later) == []


def test_a_ledger_that_was_edited_changes_nothing(store, user_with):
    user_with("owner", "gone")
    written = restored_after(store, lambda: remove_member(store, "gone", actor=OPERATOR))
    [own] = written["stores"].values()
    own["parts"] = own["parts"][::-1]
    with pytest.raises(DreamdeskError, match="damaged"):
        document.apply_ledger(written, ALL_PARTS)
    assert roles_in(store) == {"gone": "owner"}


def test_turns_that_were_kept_out_of_a_stored_session_stay_out(store, hand_in):
    hand_in(session(RULE))
    apply(store, restored_after(store, lambda: hand_in(session(RULE, NAMED), incognito=True)))
    hand_in(session(RULE, NAMED))
    assert list(Turn.objects.filter(role="human").values_list("text", flat=True)) == [RULE]


def test_a_late_erasure_of_the_whole_store_spares_what_was_written_since(store):
    remember(store, NAMED)
    save_case(store, "Who is copied?", expect=["Zanzibrook"], actor=OPERATOR)
    written = restored_after(store, lambda: requests.erase(requests.of_store(store, actor=OPERATOR)))
    since = save_case(store, "Where is the office?", expect=["Leeds"], actor=OPERATOR)
    set_settings(store, actor=OPERATOR, instructions="Leave out travel plans.")
    remember(store, OTHER_RULE)
    apply(store, written)
    assert (list(store.cases.all()), store.instructions) == ([since], "Leave out travel plans.")
    assert memory(store) == {OTHER_RULE: "active"}


def test_a_secret_that_was_recognised_after_the_backup_is_masked_again(store, hand_in):
    value = f"harbour{secrets.randbelow(9000) + 1000}x"
    said = [f"Try {value} on the staging box.", f"The staging password is {value}"]
    hand_in(session(said[0]))
    assert Turn.objects.filter(text__contains=value).exists()

    def act():
        hand_in(session(*said))
        finish(store)
        assert store.erasures.get().state == "done"

    apply(store, restored_after(store, act))
    assert not Turn.objects.filter(text__contains=value).exists()
