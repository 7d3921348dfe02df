import io
import unicodedata
from dataclasses import replace

import pytest

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.entry_state import Page
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.text import slug
from memoryapp.db.jobs import LeaseLost, claim
from memoryapp.editing.commit import commit_version
from memoryapp.erasure import finishing, requests
from memoryapp.erasure.receipts import Receipt
from memoryapp.erasure.unblock import lift_block, list_blocks
from memoryapp.models import PageRevision, Turn
from memoryapp.privacy.blocklist import fingerprint
from memoryapp.recall import recall
from memoryapp.serving.export import export
from reviewapp.auditing.verification import verify_store
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.review.decisions import approve, approve_all, reject
from reviewapp.review.rollback import roll_back
from tests.memoryapp.erasure.support import (
    SECRET,
    claims,
    entry_with,
    erase_entry,
    erase_words,
    everything,
    exclude,
    plain,
    write_entry,
)
from tests.support.helpers import OTHER_RULE, RULE, session, tree
from workers.runner import finish_dream, run_job
from workers.tasks import erase as erase_task

PORTS = [f"The billing port is {port}." for port in (8011, 8022, 8033)]


def test_a_phrase_leaves_every_place_and_the_rest_stays(store, learn, dream_over, tmp_path):
    learn(session("Help me plan Zanzibrook today", SECRET, RULE, title="Zanzibrook", project="zanzibrook-api"))
    said = ("Never mention Zanzibrook in a commit message.", "Always keep ZANZIBROOK files on the encrypted drive.")
    pending, rejected = dream_over(session(*said, id="zanzibrook-2", day=2))
    reject(store, [rejected.pk], actor=OPERATOR, reason="Zanzibrook is over")
    export(store, tmp_path / "out", actor=OPERATOR)
    assert recall(store, "Zanzibrook", deep=True)

    receipt = erase_words(store, "zanzibrook")
    assert receipt.outcome == "verified"
    assert {"entries", "transcript turns", "quotes", "changes", "source details"} <= receipt.erasure.removed.keys()
    assert {"Git objects on every branch", "exported folders", "the broker"} <= set(receipt.erasure.searched)
    assert "zanzibrook" not in everything(store, tmp_path / "out")
    assert [entry.text for entry in claims(store)] == [RULE]
    assert RULE in (tmp_path / "out" / claims(store)[0].page).read_text()
    assert not store.changes.filter(pk__in=[pending.pk, rejected.pk]).exists()
    assert recall(store, "Zanzibrook", deep=True) == []
    assert verify_store(store) == []


@pytest.mark.parametrize(
    ("phrase", "forms"),
    [
        ("Åsa Lindqvist", ["ÅSA\n  LINDQVIST", unicodedata.normalize("NFD", "åsa lindqvist"), "asa.lindqvist@x.se"]),
        ("王小明", ["请记住：王小明负责支付服务。", "王小明的电话"]),
    ],
)
def test_a_phrase_goes_in_any_form_and_stays_out_of_a_new_session(store, learn, dream_over, phrase, forms):
    learn(session(*forms, f"Always ask {phrase} before a release."))
    assert erase_words(store, phrase).outcome == "verified"
    assert dream_over(session(*forms, f"Always ask {phrase} before a release.", id="s2")) == []
    assert plain(phrase)[-2 if len(phrase) < 4 else -9 :] not in everything(store)


def test_a_page_loses_the_words_from_its_name_and_path_even_where_the_path_cut_them(store, learn):
    learn(session(RULE))
    name = "Long-running negotiations with our dear colleague Wilhelmina Zanzibrook"
    pages = [
        Page(f"knowledge/{slug(name)}.md", name, name),
        Page("skills/ask-wilhelmina-zanzibrook/SKILL.md", "Ask", ""),
    ]
    for number, page in enumerate(pages):
        write_entry(store, claims(store)[0], f"Meeting number {number} is on Monday.", page)
    assert erase_words(store, "Wilhelmina Zanzibrook").outcome == "verified"
    assert "wilhel" not in everything(store)
    assert all(entry.text in tree(store.repository)[entry.page] for entry in claims(store))
    assert len(claims(store)) == 3


def test_an_entry_takes_its_sentences_their_repeats_and_its_mentions(store, learn):
    repeat = session("Look at this.", id="s2")
    repeat["messages"][1]["content"] = f"You told me: {SECRET.lower()} I have done so."
    learn(session(f"Good morning. {SECRET} Thanks a lot.", RULE, title="Call the merger Zanzibrook in…"), repeat)
    receipt = erase_entry(store, entry_with(store, "merger").id)
    assert receipt.outcome == "verified"
    assert "Paraphrases may remain" in receipt.notes[0]
    assert "zanzibrook" not in everything(store)
    assert Turn.objects.filter(text=f"Good morning. {MASK * len(SECRET)} Thanks a lot.").exists()
    assert [entry.text for entry in claims(store)] == [RULE]
    assert verify_store(store) == []


def test_an_entry_does_not_take_with_it_a_short_quote_wherever_that_stands(store, learn):
    learn(session(RULE))
    entry = write_entry(store, claims(store)[0], "Run the")
    assert erase_entry(store, entry.id).outcome == "verified"
    assert [entry.text for entry in claims(store)] == [RULE]


def test_neither_a_resent_transcript_nor_a_rollback_brings_it_back(store, learn, dream_over):
    learn(session(SECRET))
    before = store.version
    erase_entry(store, entry_with(store, "merger").id)
    assert dream_over(session(SECRET), session(SECRET, "That is all for today."), session(SECRET, id="s2")) == []
    roll_back(store, before, actor=OPERATOR)
    assert "zanzibrook" not in everything(store)
    assert claims(store) == []


@pytest.mark.parametrize("stage", ["queued", "analyzing", "analyzed"])
def test_a_dream_in_flight_cannot_write_it_back_and_goes_on(store, hand_in, stage):
    hand_in(session(SECRET, RULE))
    dream = start_dream(store, actor=OPERATOR)
    job = store.jobs.get(task="analyze")
    lease = claim(job.pk) if stage == "analyzing" else None
    if stage == "analyzed":
        run_job(job.pk)
    erase_words(store, "Zanzibrook")
    if lease:
        with pytest.raises(LeaseLost), lease.commit():
            pass
    finish_dream(dream)
    assert [change.text for change in store.changes.exclude(op="record")] == [RULE]
    assert "zanzibrook" not in everything(store)


def test_where_nothing_matched_the_receipt_says_that_and_the_words_still_stay_out(store, learn, hand_in):
    learn(session(RULE))
    before = store.version
    data = erase_words(store, "Zanzibrook").json()
    assert (data["verified"], data["outcome"], data["removed"]) == (False, "nothing_matched", {})
    store.refresh_from_db()
    assert store.version == before
    hand_in(session(SECRET, id="s2"))
    assert "zanzibrook" not in everything(store)


def test_what_the_scan_still_finds_is_not_called_verified(store, learn, tmp_path):
    learn(session(SECRET))
    export(store, tmp_path / "zanzibrook", actor=OPERATOR)
    receipt = erase_words(store, "Zanzibrook")
    assert (receipt.outcome, receipt.erasure.remaining) == ("found", {"export paths": 1})


def test_the_scan_reads_git_and_does_not_take_the_rebuild_on_trust(store, learn, monkeypatch):
    learn(session(SECRET))
    everything(store)
    real = finishing.registry()
    never_remade = replace(real, copies=[replace(copy, remake=None) for copy in real.copies])
    monkeypatch.setattr(finishing, "registry", lambda: never_remade)
    assert list(erase_words(store, "Zanzibrook").erasure.remaining) == ["Git objects on every branch"]


@pytest.mark.parametrize("step", ["remove", "_remake_and_scan", "_conclude"])
def test_an_interrupted_erasure_hides_the_text_and_resumes_by_itself(store, learn, monkeypatch, step):
    learn(session(SECRET))

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(finishing, step, die)
        with pytest.raises(KeyboardInterrupt):
            erase_words(store, "Zanzibrook")
    assert recall(store, "Zanzibrook", deep=True) == []
    assert Receipt(store.erasures.get()).outcome == "unfinished"
    assert "zanzibrook" not in plain(str([list(store.erasures.values()), list(store.blocks.values())]))
    store.jobs.all().delete()
    erase_task.tick()
    run_job(store.jobs.get().pk)
    assert Receipt(store.erasures.get()).outcome == "verified"
    assert "zanzibrook" not in everything(store)


def test_several_identifiers_and_whole_sources_in_every_store(store, learn, cli):
    other = ensure_store("other")
    learn(
        session("Always copy Wilma Zanzibrook on releases.", RULE), session("Mail wz@corp.example", OTHER_RULE, id="s2")
    )
    learn(session("Never page Wilma Zanzibrook at night."), into=other)
    whole = store.sources.get(external_id="s2").pk
    asked = ("erase", "--text", "Wilma Zanzibrook", "--text", "wz@corp.example", "--all-stores", "--json")
    seen = cli(*asked, "--preview").json
    assert [(each["store"], len(each["sources"])) for each in seen] == [("default", 2), ("other", 1)]
    assert not store.erasures.exists()
    assert cli(*asked, "--whole", whole, "--yes").json["verified"] is True
    assert [word for word in ("zanzibrook", "wz@corp") if word in everything(other)] == []
    assert [entry.text for entry in claims(store)] == [RULE]
    assert store.sources.get(pk=whole).state == "incognito"


def test_another_store_is_left_alone(store, learn):
    other = ensure_store("other")
    learn(session(SECRET))
    learn(session(SECRET), into=other)
    assert erase_words(store, "Zanzibrook").outcome == "verified"
    assert SECRET in recall(other, "merger")[0].text


def test_a_source_takes_its_claims_out_of_later_sessions_and_an_exclusion_does_not(store, learn, dream_over):
    learn(session(SECRET), session(RULE, id="s2"))
    source = store.sources.get(external_id="s1")
    assert Receipt(requests.erase(requests.of_source(store, source.pk, actor=OPERATOR))).outcome == "verified"
    assert exclude(store, "s2").outcome == "verified"
    assert claims(store) == []
    assert [change.text for change in dream_over(session(SECRET, RULE, id="s3"))] == [RULE]


def test_a_whole_store_keeps_only_its_log_and_receipt(store, learn, dream_over, cli):
    learn(session(SECRET, title="Zanzibrook", project="zanzibrook"))
    dream_over(session("Never mention Zanzibrook in a commit message.", id="s2"))
    type(store).objects.update(instructions="Look out for Zanzibrook")
    assert cli("erase", "--everything", "--yes", "--json").json["verified"] is True
    assert "zanzibrook" not in everything(store)
    assert (tree(store.repository), Turn.objects.count(), PageRevision.objects.count()) == ({}, 0, 0)
    assert verify_store(store) == []
    assert [change.text for change in dream_over(session(SECRET), session(RULE, id="s3"))] == [RULE]


@pytest.mark.parametrize(
    ("excluded", "current", "past"),
    [(["s2"], [1], [0]), (["s1"], [2], [0]), (["s2", "s1"], [0], []), (["s1", "s2"], [0], [])],
)
def test_what_an_excluded_source_superseded_is_current_again(store, learn, excluded, current, past):
    for day, text in enumerate(PORTS):
        learn(session(text, id=f"s{day}", day=day + 1))
    assert [entry.status for entry in claims(store, with_past=True)] == ["superseded", "superseded", "active"]
    for name in excluded:
        assert exclude(store, name).outcome == "verified"
    ports = {entry.status: [] for entry in claims(store, with_past=True)} | {"superseded": []}
    for entry in claims(store, with_past=True):
        ports[entry.status] += [number for number, text in enumerate(PORTS) if text[-5:] in entry.text]
    assert ports == {"active": current, "superseded": past}
    assert [found.text[-5:] for found in recall(store, "billing service port")] == [PORTS[current[0]][-5:]]
    assert verify_store(store) == []


def test_what_was_expired_on_an_excluded_sources_word_is_current_again(store, learn, dream_over):
    learn(session(RULE))
    [entry], [change] = claims(store), dream_over(session(OTHER_RULE, id="s2"))
    ended = {"entry": entry.id, "target": entry.id, "target_fingerprint": fingerprint(store, entry.text)}
    store.changes.filter(pk=change.pk).update(op="expire", cause="obsolete", text=entry.text, **ended)
    approve_all(store, actor=OPERATOR)
    assert claims(store) == []
    assert exclude(store, "s2").outcome == "verified"
    assert RULE in tree(store.repository)[claims(store)[0].page]


def test_an_entry_with_other_evidence_keeps_the_episodes_and_names_that_came_from_that(store, learn):
    learn(session("We are on Zanzibrook today.", RULE), session(RULE, id="s2", day=2))
    [entry] = claims(store)
    page = Page("knowledge/zanzibrook-linting.md", "Zanzibrook linting", "About Zanzibrook linting")
    told = {"episodes": ("It failed on Zanzibrook.", "It passed."), "episode_sources": tuple(entry.sources)}
    commit_version(
        store, actor=OPERATOR, entries=[replace(entry, page=page.path, subject=page.name, **told)], new_pages=[page]
    )
    exclude(store, "s1")
    assert [(entry.text, entry.episodes) for entry in claims(store)] == [(RULE, ("It passed.",))]
    assert "zanzibrook" not in everything(store)


def test_a_change_that_waited_on_an_erased_entry_is_proposed_afresh(store, learn, dream_over):
    learn(session(PORTS[0]))
    [change] = dream_over(session(PORTS[1], id="s2", day=2))
    erase_entry(store, change.target_id)
    assert approve(store, [change.pk], actor=OPERATOR).decided == []
    assert [(each.op, each.text) for each in dream_over()] == [("add", change.text)]


def test_a_member_erases_only_what_is_their_own(store, learn, hand_in, dream_over, user_with):
    member = Actor.of(user_with("member"))
    hand_in(session(SECRET, "Never push directly.", id="own"), actor=member)
    learn(session(RULE))
    write_entry(store, entry_with(store, "linter"), OTHER_RULE)
    for refused in ("linter", "Never push directly."):
        with pytest.raises(Forbidden):
            erase_entry(store, entry_with(store, refused).id, member)
    with pytest.raises(Forbidden):
        requests.of_phrases(store, ["linter"], actor=member)
    with pytest.raises(NotFound):
        exclude(store, "s1", member)
    assert not store.erasures.exists()
    assert erase_entry(store, entry_with(store, "merger").id, member).outcome == "verified"
    assert exclude(store, "own", member).requested_by == "the-member"


def test_a_member_cannot_take_a_word_out_of_everyones_sessions(store, learn, user_with):
    learn(session(RULE, "What about the deployment?"))
    entry = write_entry(store, claims(store)[0], "Deployment", person="the-member")
    assert erase_entry(store, entry.id, Actor.of(user_with("member"))).outcome == "verified"
    assert Turn.objects.filter(text="What about the deployment?").exists()


def test_someone_who_erases_their_own_name_leaves_the_approvals_too(store, dream_over, user_with):
    owner = Actor.of(user_with("owner", "zanzibrook"))
    dream_over(session(RULE))
    approve_all(store, actor=owner)
    assert Receipt(requests.erase(requests.of_phrases(store, ["Zanzibrook"], actor=owner))).outcome == "verified"
    assert everything(store).count("zanzibrook") == 1  # the account
    assert verify_store(store) == []


def test_a_lifted_block_lets_a_later_session_bring_the_words(store, dream_over):
    [change] = dream_over(session(RULE))
    reject(store, [change.pk], actor=OPERATOR)
    erase_words(store, "Zanzibrook")
    assert [each.cause for each in list_blocks(store, actor=OPERATOR)] == ["erased", "rejected"]
    for words in (SECRET, RULE):
        [blocked] = list_blocks(store, actor=OPERATOR, words=words)
        assert lift_block(store, blocked.id, actor=OPERATOR) == 1
    assert len(dream_over(session(SECRET, RULE, id="s2"))) == 2


@pytest.mark.parametrize("phrase", ["", " ", "?!", "a", MASK * 4, "x" * 3000])
def test_a_phrase_that_would_mask_nothing_or_everything_is_refused(store, phrase):
    with pytest.raises(DreamdeskError, match="phrase"):
        erase_words(store, "Zanzibrook", phrase)
    assert not store.blocks.exists()


def test_the_command_asks_first(store, learn, cli, monkeypatch):
    learn(session(SECRET))
    for answer, status in (("", 1), ("no\n", 1), ("y\n", 0)):
        assert claims(store)
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        output = cli("erase", claims(store)[0].id)
        assert (output.status, SECRET in output.err) == (status, True)
    assert "Verified" in output.out
    assert "Zanzibrook" not in output.out
    assert cli("receipts", "--json").json == [cli("receipts", store.erasures.get().pk, "--json").json]
    assert [cli(*wrong).status for wrong in (["erase"], ["erase", 99, "--yes"], ["exclude", 99, "--yes"])] == [2, 1, 1]
