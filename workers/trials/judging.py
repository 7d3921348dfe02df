"""Scores the answers to a task that has no exact checks. The judge is never told which arm an answer is from."""

import json
from collections.abc import Mapping

from memoryapp.core.text import shorten
from memoryapp.privacy.typed_text import clean
from reviewapp.models.trials import Arm, TrialAnswer, TrialVerdict
from workers.prompts.compare import COMPARE
from workers.prompts.grade import GRADE, Grade
from workers.trials.sitting import Sitting

LOWEST, CORRECT, HIGHEST = 1, 4, 5
REPLY_TOKENS = 2_000  # a model may think first
LONGEST_REASON = 400
PROBED_TASKS = 10


def judge_all(sitting: Sitting, answers: Mapping[str, TrialAnswer]) -> None:
    task = sitting.task
    brief = {name: text for name in ("question", "rubric", "reference") if (text := getattr(task, name))}
    for answer in answers.values():
        if answer.score is None:
            _grade(sitting, brief, answer)
    own = answers[Arm.MEMORY].text
    rivals = {str(arm): answers[arm].text for arm in (Arm.NONE, Arm.SEARCH)}
    # A longer answer may well be the better one. One that only repeats itself is not, so that tells a bias apart.
    if own and task.trial.tasks.filter(number__lt=task.number, expect=[], forbid=[]).count() < PROBED_TASKS:
        rivals[TrialVerdict.PADDED] = f"{own}\n\nTo say that once more: {own}"
    for rival, text in rivals.items():
        for is_rival_first in (False, True):
            if not task.verdicts.filter(rival=rival, is_rival_first=is_rival_first).exists():
                first, second = (text, own) if is_rival_first else (own, text)
                data = json.dumps({**brief, "first": _shown(first), "second": _shown(second)}, ensure_ascii=False)
                step = f"{rival} {is_rival_first}"
                pick = sitting.ask(task.trial.judge, COMPARE, data, step=step, reply_tokens=REPLY_TOKENS).better
                with sitting.saving():
                    task.verdicts.create(rival=rival, is_rival_first=is_rival_first, pick=pick)


def _grade(sitting: Sitting, brief: Mapping[str, object], answer: TrialAnswer) -> None:
    grade = Grade(reason="There was no answer.", score=LOWEST)
    if answer.text:
        grade = sitting.ask(
            sitting.trial.judge,
            GRADE,
            json.dumps({**brief, "answer": _shown(answer.text)}, ensure_ascii=False),
            step=answer.arm,
            reply_tokens=REPLY_TOKENS,
            objection=lambda reply: "" if LOWEST <= reply.score <= HIGHEST else "the score is not from 1 to 5",
        )
    answer.score, answer.is_correct = grade.score, grade.score >= CORRECT
    answer.reason = shorten(clean(sitting.store, grade.reason), LONGEST_REASON)
    with sitting.saving():
        answer.save(update_fields=["score", "is_correct", "reason"])


def _shown(text: str) -> dict[str, object]:
    return {"characters": len(text), "words": len(text.split()), "text": text}
