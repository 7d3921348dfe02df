from memoryapp.access import SCHEDULE
from memoryapp.models import Store
from reviewapp.projection import project
from reviewapp.verification import check_store


def nightly(store: Store) -> None:
    """Writing to a repository does not read its old objects, so damage to those shows only here."""
    if any(fault.check == "git" for fault in check_store(store, actor=SCHEDULE)):
        project(store, rebuild=True)
        check_store(store, actor=SCHEDULE)
