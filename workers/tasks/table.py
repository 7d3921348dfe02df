"""The table of jobs: who does each `Task`, and in which queue it waits."""

from collections.abc import Callable
from dataclasses import dataclass

from memoryapp.db.jobs import Lease, Task

# These may run on a worker that has only the database. All others wait in the Git queue.
WITHOUT_DISK = (Task.ANALYZE, Task.ORGANIZE, Task.INDEX, Task.TRIAL, Task.CHECK_MODEL)


@dataclass(frozen=True)
class Handler:
    run: Callable[[Lease], None]  # does the job, and ends it with `lease.commit()`
    give_up: Callable[[Lease, str], None] | None = None  # records the error once the job has failed for good


def handler_for(task: Task) -> Handler:
    """Imports only this task's module, so that a command does not load NumPy or the scanner for jobs it never runs."""
    match task:
        case Task.NIGHT:
            from workers.tasks import night

            return Handler(night.run, night.give_up)
        case Task.ANALYZE:
            from workers.tasks import analyze

            return Handler(analyze.run, analyze.give_up)
        case Task.ORGANIZE:
            from workers.organizer import job

            return Handler(job.publish, job.give_up)
        case Task.PROJECT:
            from workers.tasks import update_git

            return Handler(update_git.run)
        case Task.UPKEEP:
            from workers.tasks import upkeep

            return Handler(upkeep.run)
        case Task.ERASE:
            from workers.tasks import erase

            return Handler(erase.run)
        case Task.DIGEST:
            from workers.tasks import digest

            return Handler(digest.run, digest.give_up)
        case Task.INDEX:
            from workers.tasks import index

            return Handler(index.run, index.give_up)
        case Task.MIRROR:
            from workers.tasks import mirror

            return Handler(mirror.run)
        case Task.TRIAL:
            from workers.tasks import trial

            return Handler(trial.run, trial.give_up)
        case Task.CASES:
            from workers.tasks import cases

            return Handler(cases.run)
        case Task.CHECK_MODEL:
            from workers.tasks import check_model

            return Handler(check_model.run)
