"""A task's three answers. The arms differ only in the notes that come before the question."""

import math
from collections.abc import Sequence

from memoryapp.core.entry_state import EntryState
from memoryapp.core.enums import Status
from memoryapp.core.text import terms
from memoryapp.privacy.typed_text import clean_lines
from memoryapp.recall import recall
from memoryapp.serving.profiles import scope_of
from memoryapp.serving.visibility import Passage, View
from reviewapp.models.trials import Arm, TrialAnswer, TrialTask
from reviewapp.trials.tasks import passes
from workers.llm.wire import Ending
from workers.prompts.answer import ANSWER
from workers.trials.searching import Note, search
from workers.trials.sitting import NoReply, Sitting

BORROWED_SHARE, BORROWED_ENOUGH = 0.25, 4  # of an answer's new words, for it to have used its notes


def answer_all(sitting: Sitting) -> dict[str, TrialAnswer]:
    task, arms = sitting.task, list(Arm)
    notes = {arm: _notes(task, arm) for arm in arms}
    turn = task.number % len(arms)  # a provider's cache and load favour no arm
    answers = {str(arm): _answer(sitting, arm, notes[arm]) for arm in arms[turn:] + arms[:turn]}
    with sitting.saving():
        for arm, answer in answers.items():
            answer.is_used = uses(answer.text, notes[Arm(arm)], f"{task.question}\n{answers[Arm.NONE].text}")
            answer.save(update_fields=["is_used"])
    return answers


def uses(answer: str, notes: Sequence[Note], known: str) -> bool:
    """Whether the answer says something from the notes that is not `known` without them."""
    new = set(terms(answer)) - set(terms(known))
    borrowed = new.intersection(terms("\n".join(note.text for note in notes)))
    return bool(borrowed) and len(borrowed) >= min(math.ceil(len(new) * BORROWED_SHARE), BORROWED_ENOUGH)


def _notes(task: TrialTask, arm: Arm) -> list[Note]:
    trial = task.trial
    if arm != Arm.MEMORY:
        return search(trial, task.question, task.project) if arm == Arm.SEARCH else []
    found = recall(
        trial.store,
        task.question,
        top=trial.profile.top,
        budget=trial.budget,
        deep=trial.is_deep,
        project=task.project or None,
        scope=scope_of(trial.profile),
        view=View(trial.version),
    )
    return list(map(_note, found))


def _note(found: EntryState | Passage) -> Note:
    if isinstance(found, Passage):
        label = [f"{found.turn.at:%Y-%m-%d}", found.turn.source.project, found.turn.speaker]
        return Note(", ".join(filter(None, label)), found.text)
    label = [f"{found.observed_at:%Y-%m-%d}", found.project, "" if found.status == Status.ACTIVE else found.status]
    return Note(", ".join(filter(None, label)), " ".join([found.text, *found.episodes]), found.id)


def _answer(sitting: Sitting, arm: Arm, notes: Sequence[Note]) -> TrialAnswer:
    task, trial = sitting.task, sitting.trial
    with sitting.saving():
        answer, _ = task.answers.get_or_create(arm=arm)
    if answer.outcome:
        return answer
    lines = [f"- ({note.label}) {' '.join(note.text.split())}" for note in notes]
    asked = f"Question{task.project and f' ({task.project})'}: {task.question}"
    data = "\n".join(["Notes:", *lines, "", asked] if lines else [asked])
    try:
        reply = sitting.ask(trial.model, ANSWER, data, step=arm, reply_tokens=trial.answer_tokens, answer=answer)
        outcome, text = str(Ending.ANSWERED), reply.answer.strip()
    except NoReply as failure:
        outcome, text = failure.args[0], ""
    kept = clean_lines(sitting.store, text)
    with sitting.saving():
        answer.refresh_from_db()
        answer.outcome, answer.text, answer.length = outcome, kept, len(kept)
        answer.notes, answer.entries = len(notes), [note.entry for note in notes if note.entry]
        if not (task.is_judged and kept):
            answer.is_correct = bool(kept) and passes(task, text)
        answer.save()
    return answer
