"""Does one task of a trial, keeping each reply as it arrives, and hands out the next."""

from contextlib import suppress

from memoryapp.access.permissions import WORKER
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import Lease
from reviewapp.models.trials import TrialTask
from reviewapp.spending.caps import CapReached
from reviewapp.spending.night_caps import UsedUp
from reviewapp.trials.running import advance, stop_trial
from reviewapp.trials.tasks import readable
from workers.trials.answering import answer_all
from workers.trials.judging import judge_all
from workers.trials.sitting import Interrupted, NoReply, Sitting


def run(lease: Lease) -> None:
    if task := _task(lease):
        try:
            with suppress(Interrupted):  # the task still waits, and is handed out again when the trial runs
                _do(lease, task)
        except (CapReached, UsedUp) as error:
            raise DreamdeskError(f"{str(error).rpartition(', or ')[0]}, and resume the trial.") from None
    with lease.commit():
        advance(lease.job.store)


def give_up(lease: Lease, error: str) -> None:
    if task := _task(lease):
        stop_trial(task.trial, actor=WORKER, error=error)
    advance(lease.job.store)


def _task(lease: Lease) -> TrialTask | None:
    waiting = TrialTask.objects.filter(trial__store=lease.job.store, state=TrialTask.State.WAITING)
    return waiting.select_related("trial__store", "trial__profile").filter(pk=lease.job.target).first()


def _do(lease: Lease, task: TrialTask) -> None:
    sitting = Sitting(lease, task)
    with sitting.saving():
        # Answers from before an erasure may tell what it took, and one that was blanked cannot be judged.
        if task.erasures != sitting.erasures or task.answers.filter(text="", length__gt=0).exists():
            task.answers.all().delete()
            task.verdicts.all().delete()
            task.erasures = sitting.erasures
            task.save(update_fields=["erasures"])
    task.state = TrialTask.State.SKIPPED
    if readable(sitting.store, [task]):
        with suppress(NoReply):  # the judge's
            answers = answer_all(sitting)
            if task.is_judged:
                judge_all(sitting, answers)
            task.state = TrialTask.State.DONE
    with sitting.saving():
        task.save(update_fields=["state"])
