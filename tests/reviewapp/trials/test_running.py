import sys
from decimal import Decimal

import pytest
from django.apps import apps

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.errors import DreamdeskError, Forbidden
from memoryapp.serving.profiles import save_profile
from reviewapp.models.trials import TrialAnswer
from reviewapp.review.decisions import approve
from reviewapp.spending.estimates import total_cost
from reviewapp.trials.figures import figures_of, measured_saving
from reviewapp.trials.reports import findings, warnings
from reviewapp.trials.running import resume_trial, stop_trial, trial_jobs
from tests.reviewapp.trials.conftest import BRANCH, HERON, LINTER, MODEL, UNKNOWN, fair_model, notes_of
from tests.support.helpers import RULE, session
from tests.support.model_server import Fails, Says
from workers.runner import run_job
from workers.trial_runner import finish_trial
from workers.trials import answering
from workers.trials.answering import uses
from workers.trials.searching import Note, search


def resumed(trial):
    resume_trial(trial, actor=OPERATOR)
    finish_trial(trial)
    return trial


def test_three_arms_differ_only_in_their_notes(store, run, server):
    trial = run(LINTER, BRANCH, HERON)
    figures = figures_of(trial)
    assert trial.state == "done"
    assert {(each.model, each.instructions) for each in server.asked} == {(MODEL, server.asked[0].instructions)}
    assert [each.data.splitlines()[-1] for each in server.asked[:3]] == [f"Question: {LINTER['question']}"] * 3
    assert {arm: (each.correct, each.with_notes, each.used_notes) for arm, each in figures.arms.items()} == {
        "none": (0, 0, 0),
        "search": (3, 3, 3),
        "memory": (2, 2, 2),
    }
    assert [(each.correct.gained, each.correct.lost) for each in figures.against.values()] == [(2, 0), (0, 1)]
    assert warnings(figures).keys() == {"small_sample", "ceiling_search"}
    assert all("may be chance" in each for each in findings(figures))

    calls = store.model_calls.all()
    assert sum(3 * arm.input_tokens for arm in figures.arms.values()) == pytest.approx(
        sum(c.input_tokens for c in calls)
    )
    assert sum(3 * arm.cost_usd for arm in figures.arms.values()) == pytest.approx(float(total_cost(calls)))
    assert all(arm.median_seconds > 0 and arm.cost_usd > 0 for arm in figures.arms.values())


def test_a_clear_gain_and_a_saving_are_reported(store, run, server):
    run(LINTER)
    assert measured_saving(store) is None  # one task gives no interval
    trial = run(*[LINTER, BRANCH] * 3, {"question": "Commit, push or roof?", "expect": "heron"})
    figures = figures_of(trial)
    assert next(findings(figures)).startswith("Reviewed memory answered more tasks correctly than no memory: +86")
    for number, (search_tokens, memory_tokens) in enumerate([(100, 70), (100, 80), (100, 75)] * 2 + [(100, 75)], 1):
        answers = TrialAnswer.objects.filter(task__trial=trial, task__number=number)
        answers.filter(arm="search").update(input_tokens=search_tokens, output_tokens=0)
        answers.filter(arm="memory").update(input_tokens=memory_tokens, output_tokens=0)
    saving = measured_saving(store)
    assert (saving.trial, saving.tasks, saving.tokens.value, saving.share) == (trial, 7, 25, 0.25)
    assert 0 < saving.tokens.low < 25 < saving.tokens.high
    TrialAnswer.objects.filter(arm="search").update(input_tokens=10)
    assert measured_saving(store) is None


def test_memory_that_the_model_ignores_is_reported(run, server):
    server.answer = lambda asked: {"answer": UNKNOWN}
    said = warnings(figures_of(run(LINTER, BRANCH)))
    assert "recalled for 2 of 2 tasks and used in 0" in said["memory_unused"]
    assert "floor" in said


def test_use_is_what_the_model_could_not_say_without_notes():
    notes = [Note("2026-03-01", "Use pnpm in the storefront.")]
    assert uses("pnpm", notes, "Which tool? npm")
    assert not uses("pnpm", notes, "Which tool? pnpm")
    assert not uses("Any storefront works with yarn, bun, deno, composer or cargo.", notes, "Which tool?")


def test_a_trial_teaches_nothing(store, run, server):
    def rows():
        own = ("Trial", "ModelCall", "SavedReply", "Job", "AuditEvent", "Profile", "Store")
        models = (model for model in apps.get_models() if not model.__name__.startswith(own))
        return {model: list(model.objects.order_by("pk").values()) for model in models}

    before = rows()
    run(LINTER, {"question": "Where must I never push?", "reference": "release"}, deep=True)
    assert rows() == before


def test_the_version_the_transcripts_and_the_profile_are_frozen(store, start, server, dream_over, configure):
    trial = start({"question": "What comes before a commit?", "expect": "linter", "forbid": "spellchecker"})
    configure(model_provider="builtin")
    [change] = dream_over(session("Always run the spellchecker before a commit.", id="later", day=2))
    approve(store, [change.pk], actor=OPERATOR)
    save_profile(store, "default", actor=OPERATOR, budget=5)
    configure(model_provider="openai")
    finish_trial(trial)
    assert [arm.correct for arm in figures_of(trial).arms.values()] == [0, 1, 1]


def test_plain_search_has_the_budget_and_projects_of_memory(store, start, hand_in):
    long = " ".join(f"Filler sentence {number} is here." for number in range(200))
    hand_in(
        session(f"{long} The kiln fires at 1200 degrees. {long}", id="d", project="pottery"),
        session("The kiln of the bakery is gas.", id="e", project="bakery"),
    )
    save_profile(store, "potter", actor=OPERATOR, projects=["pottery"], budget=450)
    notes = search(trial := start(LINTER, profile="potter"), "Is the kiln in a sentence?", "")
    assert "kiln" in notes[0].text
    assert 300 < sum(len(note.text) for note in notes) <= trial.budget == 450
    assert not any("bakery" in note.text for note in notes)
    assert [note.label for note in search(start(LINTER), "kiln", "bakery")] == ["2026-03-01, bakery"]
    assert search(trial, "zeppelin", "") == []


def test_plain_search_also_finds_by_meaning(start, embedder):
    assert "heron" in search(start(LINTER), "Any wading birds about?", "")[0].text


def test_it_stops_at_the_cap_and_resumes_without_asking_twice(store, run, server, configure):
    configure(dream_cap_usd=Decimal("0.03"))
    server.answer = lambda asked: Says(fair_model(asked), input_tokens=4000 if len(server.asked) < 4 else 10**6)
    trial = run(LINTER, BRANCH, answer_tokens=100)
    assert (trial.state, len(server.asked)) == ("stopped", 4)
    assert "Raise dream_cap_usd, and resume the trial." in trial.error
    assert "unfinished" in warnings(figures_of(trial))
    assert (resumed(trial).state, len(server.asked)) == ("stopped", 4)

    configure(dream_cap_usd=Decimal(50))
    store.saved_replies.all().delete()  # as a week's upkeep would
    assert (resumed(trial).state, trial.error, len(server.asked)) == ("done", "", 6)


def test_a_crash_between_a_reply_and_its_row_costs_nothing(store, start, server, monkeypatch):
    trial = start(LINTER)
    with monkeypatch.context() as patch:
        patch.setattr(answering, "clean_lines", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            run_job(trial_jobs(store).get().pk)
    trial_jobs(store).update(due_at=trial.started_at)  # its lease runs out
    finish_trial(trial)
    assert (trial.state, len(server.asked)) == ("done", 3)
    assert all(each.tokens and each.seconds for each in TrialAnswer.objects.all())


def test_a_provider_s_fault_stops_it_and_no_fallback_answers(run, server):
    server.script = [Fails(404)]
    trial = run(LINTER)
    assert (trial.state, figures_of(trial).scored) == ("stopped", 0)
    assert f"does not know {MODEL}" in trial.error
    assert resumed(trial).state == "done"
    assert {each.model for each in server.asked} == {MODEL}


def test_a_refusal_is_a_wrong_answer_even_where_silence_would_pass(run, server):
    server.answer = lambda asked: Says("No.", stop="refusal") if notes_of(asked) else fair_model(asked)
    figures = figures_of(run({"question": RULE, "forbid": "zeppelin"}))
    assert [(arm.correct, arm.unanswered) for arm in figures.arms.values()] == [(1, 0), (0, 1), (0, 1)]
    assert "unanswered" in warnings(figures)


def test_a_stopped_trial_sends_nothing(store, start, server):
    trial = start(LINTER, BRANCH)
    stop_trial(trial, actor=OPERATOR)
    run_job(trial_jobs(store).get().pk)
    assert not server.asked
    assert not trial_jobs(store).exists()
    assert figures_of(resumed(trial)).scored == 2


def test_a_hosted_model_gets_a_few_tasks_at_a_time(store, start, monkeypatch):
    monkeypatch.setattr("reviewapp.spending.providers.Provider.is_local", False)
    trial = start(*[LINTER] * 6)
    assert trial_jobs(store).count() == 4
    run_job(trial_jobs(store).last().pk)
    assert trial_jobs(store).count() == 4
    finish_trial(trial)
    assert figures_of(trial).scored == 6
    assert store.audit_events.filter(action="trial.finished").count() == 1


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"version": 99}, "has no version 99"),
        ({"budget": 0}, "Give a budget from 1"),
        ({"budget": 10**8}, "Give a budget from 1"),
        ({"profile": "nobody"}, "has no profile"),
        ({"profile": "shallow", "deep": True}, "does not allow deep recall"),
        ({"answer_tokens": 0}, "at least 16 tokens"),
        ({"model": "m" * 201}, "at most 200 characters"),
    ],
)
def test_a_bad_start_is_refused(store, start, options, said):
    save_profile(store, "shallow", actor=OPERATOR, allows_deep=False)
    with pytest.raises(DreamdeskError, match=said):
        start(LINTER, **options)
    assert not store.trials.exists()


def test_only_an_owner_starts_one(start, user_with):
    with pytest.raises(Forbidden):
        start(LINTER, actor=Actor.of(user_with("reviewer")))
