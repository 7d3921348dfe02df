"""A store's nightly housekeeping. Each part can be repeated, and one that fails does not stop the others."""

from memoryapp.core.errors import describe, outage
from memoryapp.db.jobs import Lease
from workers.tasks import hooks


def run(lease: Lease) -> None:
    errors = []
    for nightly in hooks("nightly"):
        try:
            nightly(lease.job.store)
        except Exception as error:
            if outage(error):
                raise
            errors.append(describe(error))
    with lease.commit(" ".join(errors)):
        pass
