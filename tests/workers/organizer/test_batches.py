"""A large dream, and dreaming again."""

import random
from datetime import timedelta

import pytest

from memoryapp.access.permissions import OPERATOR, SCHEDULE
from memoryapp.accounts.stores import ensure_store
from memoryapp.db.jobs import due_jobs
from memoryapp.models import Source
from memoryapp.rows.revisions import states
from reviewapp.auditing.verification import verify_store
from reviewapp.changes import branches
from reviewapp.changes.branches import edits_for, steps
from reviewapp.dreams import lifecycle
from reviewapp.dreams.lifecycle import dream_jobs, parked, start_dream
from reviewapp.models import Reading
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve, approve_all, pending_changes, reject
from tests.support.helpers import git, session, write
from tests.support.scripting import ops, scripted_claims
from workers import helper_processes, runner
from workers.claims.claim import Claim, Quote
from workers.judge.wording import wording_of
from workers.organizer import job
from workers.organizer.slots import gist

pytestmark = pytest.mark.usefixtures("script")
NAMES = ["Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir", "Gorse"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(lifecycle, "FIRST_SOURCES", 1)
    monkeypatch.setattr(runner, "RETRY_DELAY", timedelta(0))


def history():
    return [
        session(
            f"fact {name}: {name} is a tree.", f"fact: The export now starts at {day}:00.", id=name, day=day, title=name
        )
        for day, name in enumerate(NAMES, 1)
    ]


def run_until(store, condition):
    while not condition():
        runner.run_job((due_jobs() & dream_jobs(store)).first().pk)


def claims(store):
    return sorted(pending_changes(store).exclude(op="record").values_list("text", flat=True))


def test_the_newest_batch_can_be_reviewed_while_the_rest_is_read(store, hand_in):
    hand_in(*history())
    dream = start_dream(store, actor=OPERATOR)
    assert [dream.readings.filter(batch=number).count() for number in range(3)] == [1, 2, 4]
    run_until(store, store.changes.exists)
    assert claims(store) == ["Gorse is a tree.", "The export now starts at 7:00."]
    assert (dream.readings.filter(state="waiting").count(), Source.objects.unread().count()) == (6, 6)
    project(store)
    early = git(store.repository, "rev-parse", dream.branch)
    approve_all(store, actor=OPERATOR)

    runner.finish_dream(dream)
    project(store)
    assert claims(store) == [f"{name} is a tree." for name in NAMES[:-1]]
    assert dream.dropped == {"a later value has overtaken it": 6}
    commits = git(store.repository, "rev-list", f"main..{dream.branch}").split()
    assert (early in commits, len(commits), verify_store(store)) == (True, dream.changes.count(), [])


def test_an_old_value_is_known_through_a_chain_of_batches(store, hand_in):
    said = ["We use npm.", "We switched from npm to yarn.", "We switched from yarn to pnpm."]
    days = zip((1, 2, 3, 4), (said[0], said[1], "Fir is a tree.", said[2]), strict=True)
    hand_in(*(session(f"fact: {text}", id=f"s{day}", day=day) for day, text in days))
    runner.finish_dream(start_dream(store, actor=OPERATOR))
    assert claims(store) == ["Fir is a tree.", said[2]]


def test_a_dream_that_is_taken_over_repeats_no_batch(store, hand_in):
    hand_in(*history())
    start_dream(store, actor=OPERATOR)
    run_until(store, store.changes.exists)
    runner.finish_dream(start_dream(store, actor=OPERATOR))
    assert (store.dreams.count(), store.dreams.get().count_changes(), Source.objects.unread().count()) == (1, 15, 0)


def test_a_batch_that_fails_leaves_the_earlier_ones_published(store, hand_in, monkeypatch):
    hand_in(*history())
    dream = start_dream(store, actor=OPERATOR)
    run_until(store, store.changes.exists)
    with monkeypatch.context() as broken:
        broken.setattr(job, "assess", lambda *_: 1 / 0)
        runner.finish_dream(dream)
    assert (dream.state, len(claims(store)), Source.objects.unread().count()) == ("failed", 2, 6)
    runner.finish_dream(start_dream(store, actor=OPERATOR))
    project(store)
    assert (len(claims(store)), verify_store(store)) == (8, [])


@pytest.mark.parametrize("seed", range(3))
def test_neither_ids_nor_the_order_of_jobs_change_the_outcome(store, hand_in, seed):
    def outcome(into, chance):
        hand_in(*(chance.sample(history(), len(NAMES)) if chance else history()), into=into)
        start_dream(into, actor=OPERATOR)
        while due := list(due_jobs() & dream_jobs(into)):
            runner.run_job((chance.choice(due) if chance else due[0]).pk)
        rows = into.changes.order_by("pk")
        return [(row.op, row.state, row.text, row.value, row.page_name, len(row.links)) for row in rows]

    assert outcome(store, None) == outcome(ensure_store("other"), random.Random(seed))


def test_what_is_said_often_and_by_decision_is_worth_more(store, night):
    night("fact: Fir is a tree.", "fact: Tokens last an hour.", "decision: We ship weekly.")
    night("fact: Tokens last an hour.")
    ranked = pending_changes(store).exclude(op="record").values_list("text", flat=True)
    assert list(ranked) == ["Tokens last an hour.", "We ship weekly.", "Fir is a tree."]


def test_dreaming_again_gives_only_what_is_new(store, night, cli, monkeypatch):
    kept, turned_down = night("fact: The port is 1.", "fact: Fir is a tree.", "Elm is rare here.", title="Trees")
    reject(store, [turned_down.pk], actor=OPERATOR)
    approve_all(store, actor=OPERATOR)
    night("fact: The port is now 2.")
    approve_all(store, actor=OPERATOR)

    def better(transcript, first_unread):
        more = [Claim(kept.kind, "Elms are rare.", (Quote(4, "Elm is rare"),))]
        more += [Claim(kept.kind, "Conifers include the fir.", (Quote(2, "Fir is a tree"),))]
        return scripted_claims(transcript, first_unread) + more * (transcript.title == "Trees")

    monkeypatch.setattr("workers.analyzers.builtin.analyze", better)
    assert cli("dream", "--json").json["state"] == "idle"
    assert cli("dream", "--again", "--dry-run", "--json").json["sources"] == 2
    assert cli("dream", "--again", "--json").json["sources"] == 2
    assert [change.text for change in pending_changes(store)] == ["Elms are rare."]
    assert "Nothing new seemed worth keeping" in cli("dream", "--again").out


def test_dreaming_again_goes_on_where_a_cap_stopped_it(store, night):
    night("fact: Fir is a tree.")
    night("fact: Tokens last an hour.")
    first = start_dream(store, actor=OPERATOR, again=True)
    first.readings.filter(batch=1).update(state=Reading.State.SKIPPED)
    runner.finish_dream(first)
    assert [each.source.external_id for each in start_dream(store, actor=OPERATOR, again=True).readings.all()] == [
        "s10"
    ]


def test_a_source_that_fails_three_times_is_parked_until_a_person_dreams(store, hand_in, cli, monkeypatch):
    hand_in(session("fact: Fir is a tree."))
    with monkeypatch.context() as broken:
        broken.setattr("workers.analyzers.builtin.analyze", lambda *_: 1 / 0)
        assert ["parked" in cli("dream").err for _ in range(3)] == [False, False, True]
    assert (parked(store).count(), start_dream(store, actor=SCHEDULE)) == (1, None)
    assert (cli("dream").status, parked(store).count(), claims(store)) == (0, 0, ["Fir is a tree."])


def test_a_dream_that_kept_nothing_says_so(hand_in, cli):
    hand_in(session("hello there", title="A greeting"))
    assert "Nothing in them seemed worth keeping" in cli("dream").out


def test_one_changes_edits_are_those_of_its_commit(store, night, dream_over):
    night("fact oak: The port is 1.", "decision elm: The size is 5%.", "fact backup: Tapes go offsite.", title="First")
    approve(store, [change.pk for change in pending_changes(store)], actor=OPERATOR)
    said = [
        "fact oak: The port is now 2.",
        "fact elm: The size is 9%.",
        "procedure ship +bundle: Deploy: run `ship deploy api`.",
        "fact relay +bundle: The relay is in Dublin.",
        "fact relay: Mail is slow there.",
        "fact backup: Tapes go offsite.",
    ]
    dream_over(session(*said, id="big", day=20, title="Second"))
    dream = store.dreams.last()
    whole = {change.pk: edits for change, _, edits in steps(dream)}
    assert {"supersede", "conflict", "add", "reinforce", "record"} == set(ops(dream.changes.all()))
    assert {change.pk: edits_for([change])[change.pk] for change in dream.changes.all()} == whole
    assert len(states(dream.changes.all())) == len(whole)


def test_dreaming_again_does_not_revive_what_was_overtaken_before_review(store, dream_over, cli):
    old = session("preference: Post every deploy in #ship-log.", "fact: The bot posts to #ship-log hourly.")
    dream_over(
        old,
        session("fact +update: Posts go in #releases now, not #ship-log.", id="s2", day=2),
        session("hi", id="s3", day=3),
    )
    approve_all(store, actor=OPERATOR)
    again = cli("dream", "--again", "--json").json
    assert (again["sources"], again["changes"]) == (3, 0)


def test_a_long_branch_ends_with_the_index_that_it_would_have_had(store, hand_in, monkeypatch):
    hand_in(*history())
    runner.finish_dream(dream := start_dream(store, actor=OPERATOR))
    project(store)
    whole = git(store.repository, "rev-parse", f"{dream.branch}^{{tree}}")

    monkeypatch.setattr(branches, "MOST_INDEXED", 3)
    store.dreams.update(commit="")
    project(store)
    assert git(store.repository, "rev-parse", f"{dream.branch}^{{tree}}") == whole
    assert len(git(store.repository, "rev-list", f"main..{dream.branch}").split()) == dream.changes.count()
    assert len(git(store.repository, "rev-list", f"main..{dream.branch}", "--", "_index.md").split()) <= 4
    assert not list(verify_store(store))  # a fresh repository has the same commits


def test_a_reader_reads_every_batch_and_leaves_organizing_alone(store, hand_in):
    hand_in(*history())
    helper_processes.read_along(dream := start_dream(store, actor=OPERATOR))
    assert set(dream.readings.values_list("state", flat=True)) == {"read"}
    assert not store.changes.exists()
    runner.finish_dream(dream)
    assert len(claims(store)) == len(NAMES) + 1


def test_a_command_with_readers_reads_each_source_once(desk, tmp_path):
    for number in range(24):
        said = [f"check row {row}" for row in range(helper_processes.TURNS_PER_READER // 40)]
        write(tmp_path / "in" / f"{number}.json", session(*said, id=f"s{number}"))
    desk.json("ingest", tmp_path / "in")
    done = desk.run("dream", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert desk.sql("SELECT state, tries, count(*) FROM memoryapp_job WHERE task = 'analyze' GROUP BY 1, 2") == [
        ("done", 1, 24)
    ]


def test_a_worker_keeps_what_it_worked_out_only_while_a_dream_has_batches_to_come(store, hand_in):
    hand_in(*history())
    dream = start_dream(store, actor=OPERATOR)
    run_until(store, store.changes.exists)
    assert gist.cache_info().currsize
    runner.finish_dream(dream)
    assert (gist.cache_info().currsize, wording_of.cache_info().currsize) == (0, 0)
