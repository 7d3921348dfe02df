"""A trial's tasks: made from cases, checked against an answer, and saved as cases when they fail."""

from collections.abc import Iterable, Sequence

from memoryapp.access.permissions import Actor, Right, require
from memoryapp.core.errors import DreamdeskError
from memoryapp.core.hashed_phrases import MASK
from memoryapp.models import Store, Version
from memoryapp.privacy.blocklist import masker
from reviewapp.cases.patterns import matches, spellings
from reviewapp.cases.saving import Draft, cases_of, checker, hidden_entries, save_checked
from reviewapp.models.cases import Case
from reviewapp.models.trials import Arm, Trial, TrialTask


def task_of(case: Case) -> TrialTask:
    copied = {name: getattr(case, name) for name in ("question", "project", "expect", "forbid", "words")}
    return TrialTask(entry=case.entry_id, source=case.source_id, **copied)


def tasks_from_cases(store: Store, *, judged: bool = False) -> list[TrialTask]:
    """Makes a task of each saved case. With `judged`, a judge goes by the patterns' meaning, not their words."""
    if not (tasks := list(map(task_of, cases_of(store)))):
        raise DreamdeskError(f"{store.name} has no saved cases. Save some, or give a file of tasks.")
    for task in tasks if judged else ():
        right, wrong = ([" or ".join(spellings(pattern)) for pattern in sort] for sort in (task.expect, task.forbid))
        task.reference = "\n".join(right)
        task.rubric = "\n".join(f"An answer that states this is wrong: {words}" for words in wrong)
        task.expect, task.forbid = [], []
    return tasks


def readable(store: Store, tasks: Iterable[TrialTask]) -> list[TrialTask]:
    """Leaves out the tasks that a forgotten entry gave, and those whose erasure waits for a legal hold to end."""
    entries = hidden_entries(store)
    sources = set(store.sources.filter(is_incognito=True).values_list("pk", flat=True))
    kept = [task for task in tasks if task.entry not in entries and task.source not in sources]
    texts = [MASK.join([task.question, task.project, *task.words, task.rubric, task.reference]) for task in kept]
    erased = masker(store).spans_in(texts)
    return [task for at, task in enumerate(kept) if at not in erased]


def passes(task: TrialTask, answer: str) -> bool:
    found = [[matches(pattern, [answer]) for pattern in patterns] for patterns in (task.expect, task.forbid)]
    return all(found[0]) and not any(found[1])


def failures(trial: Trial) -> list[TrialTask]:
    """Returns the tasks that were answered wrongly with reviewed memory."""
    wrong = trial.tasks.filter(state=TrialTask.State.DONE, answers__arm=Arm.MEMORY, answers__is_correct=False)
    return readable(trial.store, wrong.order_by("number"))


def save_as_cases(store: Store, tasks: Sequence[TrialTask], *, actor: Actor, expect: Sequence[str] = ()) -> int:
    """Saves tasks as cases, and returns how many are new. A judged task has no patterns, and takes `expect`."""
    require(actor, store, Right.DECIDE)
    drafts = (
        Draft(
            task.question, expect if task.is_judged else task.expect, task.forbid, task.project, task.entry, task.source
        )
        for task in tasks
    )
    return save_checked(store, list(map(checker(store), drafts)), actor)[1]


def taken_out(store: Store) -> int:
    """Counts erasures and forgettings, after each of which earlier notes and answers are neither sent nor shown."""
    return store.erasures.count() + store.versions.filter(cause=Version.Cause.FORGET).count()
