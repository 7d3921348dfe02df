"""A store's nightly housekeeping. Each step can be repeated, and one that fails does not stop the others."""

from collections.abc import Callable

from memoryapp.core.errors import describe, outage
from memoryapp.db.jobs import Lease
from memoryapp.erasure.forget import erase_overdue
from memoryapp.erasure.retention import expire_transcripts
from memoryapp.models import Store
from reviewapp.cases.hooks import request_flagging
from reviewapp.repository.pruning import prune
from workers.tasks import analyze, index, mirror, verify

NIGHTLY_STEPS: tuple[Callable[[Store], object], ...] = (
    analyze.drop_used_replies,
    request_flagging,  # a rejection or an undo makes no version, and can still change what the rest would do
    erase_overdue,  # before the mirrors, so that they are written without what it takes
    index.nightly,
    mirror.nightly,
    prune,
    expire_transcripts,
    verify.nightly,  # last, so that it checks what the others have left
)


def run(lease: Lease) -> None:
    errors = []
    for step in NIGHTLY_STEPS:
        try:
            step(lease.job.store)
        except Exception as error:
            if outage(error):
                raise
            errors.append(describe(error))
    with lease.commit(" ".join(errors)):
        pass
