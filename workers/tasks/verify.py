"""Checks a store each night and repairs its repository, whose old objects no write would find damaged."""

from memoryapp.access.permissions import SCHEDULE
from memoryapp.models import Store
from reviewapp.auditing.verification import check_store, repair_repository


def nightly(store: Store) -> None:
    has_drifted = any(fault.check == "git" for fault in check_store(store, actor=SCHEDULE))
    if has_drifted and repair_repository(store, actor=SCHEDULE):
        check_store(store, actor=SCHEDULE)
