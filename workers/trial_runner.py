"""Does a trial's jobs in a command, alongside any worker."""

import time
from collections.abc import Callable

from django.db import connection

from memoryapp.db.jobs import due_jobs
from reviewapp.models.trials import Trial, TrialTask
from reviewapp.trials.running import at_once, trial_jobs
from workers.runner import run_all


def finish_trial(trial: Trial, progress: Callable[[int], None] = lambda done: None) -> None:
    """Runs its jobs until it ends or stops. It waits for one that a dead process holds, so none is paid twice."""
    threads = 1 if connection.in_atomic_block else at_once()
    trial.refresh_from_db()
    while trial.state == Trial.State.RUNNING:
        progress(trial.task_count - trial.tasks.filter(state=TrialTask.State.WAITING).count())
        due = list(due_jobs().filter(pk__in=trial_jobs(trial.store)).values_list("pk", flat=True))
        if not list(run_all(due, threads)):
            time.sleep(0.2)
        trial.refresh_from_db()
