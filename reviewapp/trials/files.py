"""Reads a file of tasks. It is a file of cases, in which a rubric or a reference may stand for the patterns."""

from collections.abc import Callable, Mapping
from typing import IO, Any

from memoryapp.core.errors import BadFile, DreamdeskError
from memoryapp.core.text import shorten
from memoryapp.models import Store
from memoryapp.privacy.typed_text import clean, clean_lines
from reviewapp.cases.files import CHECKS, LARGEST_FILE, draft_of, rows_of
from reviewapp.cases.saving import LONGEST_PROJECT, LONGEST_QUESTION, TEXTS, Draft, checker
from reviewapp.models.cases import Case
from reviewapp.models.trials import TrialTask
from reviewapp.trials.running import MOST_TASKS
from reviewapp.trials.tasks import task_of

GUIDES, LONGEST_GUIDE = ("rubric", "reference"), 4000
FIELDS = (*TEXTS, *GUIDES)


def read_tasks(store: Store, stream: IO[bytes]) -> list[TrialTask]:
    """Reads unsaved tasks, without secrets or erased words. One bad task refuses the file: a trial costs money."""
    tasks: list[TrialTask] = []
    check = checker(store)
    for place, row in rows_of(stream.read(LARGEST_FILE + 1), (*CHECKS, *GUIDES)):
        if len(tasks) == MOST_TASKS:
            raise BadFile(f"It has more than {MOST_TASKS:,} tasks, which is all that a trial takes.")
        try:
            if isinstance(row, str):
                raise BadFile(row)
            tasks.append(_task(store, row, check))
        except DreamdeskError as error:
            raise BadFile(f"{place}: {error}") from None
    if not tasks:
        raise BadFile("There are no tasks in it.")
    return tasks


def _task(store: Store, row: Mapping[str, Any], check: Callable[[Draft], Case]) -> TrialTask:
    def text(name: str, longest: int) -> str:
        if not isinstance(value := row.get(name), str | None) or len(value or "") > longest:
            raise BadFile(f"Its {name} must be text of at most {longest:,} characters.")
        return value or ""

    # A misspelt check would silently make a judged task.
    if unknown := sorted(row.keys() - {*FIELDS, "id"}):
        raise BadFile(f"{shorten(clean(store, unknown[0]), 30)!r} is not one of {', '.join(FIELDS)}.")
    draft = draft_of(row)
    if any(map(str.strip, [*draft.expect, *draft.forbid])):
        task = task_of(check(draft))
    elif question := clean(store, text("question", LONGEST_QUESTION)):
        task = TrialTask(question=question, project=clean(store, text("project", LONGEST_PROJECT)))
    else:
        raise BadFile("The question is empty.")
    task.rubric, task.reference = (
        (guide := text(name, LONGEST_GUIDE)) and clean_lines(store, guide) for name in GUIDES
    )
    return task
