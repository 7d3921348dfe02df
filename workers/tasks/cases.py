"""Marks the pending changes that would lose a saved case: after a dream's batch, a version, or a change of cases."""

from memoryapp.db.jobs import Lease, Task
from memoryapp.models import Job
from reviewapp.cases.flagging import find_losses, record_losses


def run(lease: Lease) -> None:
    store = lease.job.store
    losses = find_losses(store)
    with lease.commit():
        if not store.jobs.filter(task=Task.CASES, state=Job.State.DONE, pk__gt=lease.job.pk).exists():  # overtaken
            record_losses(store, losses)
