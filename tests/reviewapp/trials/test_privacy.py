import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure import requests
from memoryapp.erasure.forget import forget
from memoryapp.privacy.legal_holds import place_hold
from reviewapp.cases.saving import save_case
from reviewapp.models.trials import TrialAnswer
from reviewapp.trials.figures import figures_of
from reviewapp.trials.reports import shown
from reviewapp.trials.running import resume_trial, start_trial
from reviewapp.trials.tasks import tasks_from_cases
from tests.memoryapp.erasure.support import erase_entry, erase_words, everything, exclude
from tests.reviewapp.trials.conftest import BRANCH, HERON, LINTER, fair_model
from tests.support.helpers import session
from tests.support.model_server import Fails
from workers.trial_runner import finish_trial
from workers.trials import answering

ASKED = {"question": "What comes before a commit?", "reference": "a tool"}
REMOVALS = {
    "words": lambda store, entry: erase_words(store, "linter"),
    "entry": erase_entry,
    "source": lambda store, entry: exclude(store, "a"),
}
each_removal = pytest.mark.parametrize("remove", REMOVALS.values(), ids=REMOVALS)
held_or_not = pytest.mark.parametrize("is_held", [False, True], ids=["free", "held"])


def sent(requests):
    return "\n".join(each.data for each in requests)


def texts(trial):
    tasks = shown(trial, trial.tasks.all(), with_transcripts=True)
    return " ".join(answer.text for each in tasks for answer in each.answers)


@each_removal
@held_or_not
def test_what_was_taken_out_reaches_no_model_and_no_page(store, remembered, start, run, server, remove, is_held):
    earlier = run(ASKED)
    assert "linter" in sent(server.asked)
    assert "linter" in texts(earlier)
    later, before = start(ASKED, BRANCH, deep=True), len(server.asked)
    if is_held:
        place_hold(store, actor=OPERATOR)
    remove(store, remembered[0])
    finish_trial(later)
    assert figures_of(later).scored == 2
    assert "release branch" in sent(server.asked[before:])
    assert "linter" not in sent(server.asked[before:]) + texts(earlier)
    assert ("linter" in everything(store)) == is_held
    assert figures_of(earlier).scored == 1


def test_nor_does_what_is_forgotten_or_incognito(store, remembered, hand_in, run, server):
    earlier, before = run(LINTER), len(server.asked)
    hand_in(session("Before a commit I eat marzipan.", id="x", incognito=True))
    forget(store, remembered[:1], actor=OPERATOR)
    run(LINTER, version=earlier.version)
    assert "linter" not in sent(server.asked[before:]) + texts(earlier)
    assert "marzipan" not in sent(server.asked)


@held_or_not
def test_answers_from_before_an_erasure_are_not_judged_after_it(store, run, server, is_held):
    server.script = [fair_model] * 3 + [Fails(404)]
    trial = run(ASKED)
    if is_held:
        place_hold(store, actor=OPERATOR)
    exclude(store, "a")
    resume_trial(trial, actor=OPERATOR)
    finish_trial(trial)
    assert figures_of(trial).scored == 1
    assert "linter" not in sent(server.asked[4:])


def test_nor_are_answers_from_before_a_forgetting(store, remembered, run, server):
    server.script = [fair_model] * 3 + [Fails(404)]
    trial = run(ASKED)
    forget(store, remembered[:1], actor=OPERATOR)
    resume_trial(trial, actor=OPERATOR)
    finish_trial(trial)
    assert figures_of(trial).scored == 1
    assert "linter" not in sent(server.asked[4:])


def test_an_answer_that_was_out_during_an_erasure_is_not_kept(store, start, server, monkeypatch):
    clean = answering.clean_lines

    def erase_first(store, text):
        monkeypatch.setattr(answering, "clean_lines", clean)
        assert "linter" in text
        exclude(store, "a")
        return text

    monkeypatch.setattr(answering, "clean_lines", erase_first)
    finish_trial(trial := start(ASKED))
    assert figures_of(trial).scored == 1
    assert "linter" not in everything(store)


@held_or_not
def test_a_task_with_erased_words_is_left_out_and_the_rest_go_on(store, start, server, is_held):
    trial = start({"question": "Who is the keeper?", "expect": r"Ada\s+[Ll]ane"}, HERON)
    if is_held:
        place_hold(store, actor=OPERATOR)
    erase_words(store, "Ada Lane")
    finish_trial(trial)
    assert (trial.state, figures_of(trial).scored, figures_of(trial).left_out) == ("done", 1, 1)
    assert "keeper" not in sent(server.asked)
    assert ("keeper" in everything(store)) == is_held


@pytest.mark.parametrize("remove", ["entry", "source"])
def test_a_task_goes_with_the_entry_that_its_case_was_made_from(store, remembered, server, remove):
    save_case(store, "Which chore precedes it?", expect=["lint"], entry=remembered[0], actor=OPERATOR)
    finish_trial(start_trial(store, tasks_from_cases(store), actor=OPERATOR))
    REMOVALS[remove](store, remembered[0])
    assert "chore" not in everything(store)


def test_erasing_the_store_takes_tasks_and_answers(store, run):
    run(HERON)
    requests.erase(requests.of_store(store, actor=OPERATOR))
    assert not TrialAnswer.objects.exists()
    assert "bird" not in everything(store)


def test_a_secret_in_a_task_is_neither_stored_nor_sent(store, run, server):
    secret = "Tr0ub4dor" + "-horse9"
    run({"question": f"The password is {secret}. Is it good?", "reference": f"password={secret}"})
    assert secret not in sent(server.asked)
    assert secret.casefold() not in everything(store)
