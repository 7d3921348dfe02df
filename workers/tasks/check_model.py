"""The job that tries the chosen provider for the console. Its target is the stamp of the settings to be tried."""

from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import Lease
from reviewapp.spending.choosing import settings_stamp
from workers.llm.checking import check_models


def run(lease: Lease) -> None:
    if lease.job.target != settings_stamp():
        raise DreamdeskError(
            "Nothing was sent: the worker has other model settings than the console. Give it the same config.toml."
            " If its DREAMDESK_ variables differ, mend those and start it again."
        )
    faults = check_models(lease.job.store).values()
    with lease.commit(" ".join(dict.fromkeys(filter(None, faults)))):
        pass
