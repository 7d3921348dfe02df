"""Writes a store's new versions and dreams to its Git repository."""

from memoryapp.db.jobs import Lease
from reviewapp.repository.projection import project


def run(lease: Lease) -> None:
    project(lease.job.store)
    with lease.commit():
        pass
