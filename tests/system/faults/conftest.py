import os
import subprocess
import time
from contextlib import suppress

import pytest

from tests.support.helpers import ON_POSTGRESQL, program
from tests.support.servers import PostgreSQL, Redis, postgres_program
from tests.system.faults.runs import Stage


@pytest.fixture(scope="package")
def stage(tmp_path_factory):
    """For commands, on the database that the suite runs on."""
    return Stage(tmp_path_factory.mktemp("stage"), os.environ.get("DREAMDESK_DATABASE_URL"))


@pytest.fixture(scope="package")
def redis():
    if ON_POSTGRESQL:
        pytest.skip("it starts its own servers, so once is enough")
    program("redis-server")
    with Redis() as server:
        yield server


@pytest.fixture(scope="package")
def postgresql(redis):
    program(postgres_program("initdb"))
    with PostgreSQL() as server:
        yield server


@pytest.fixture(scope="package")
def deployment(tmp_path_factory, postgresql, redis):
    return Stage(tmp_path_factory.mktemp("deployment"), postgresql.url, redis.url)


class Disk:
    def __init__(self, folder):
        self.home, self.ballast = folder / "home", folder / "ballast"

    def fill(self, *_):
        for _ in range(2):  # the second takes what a journal has given back meanwhile
            with self.ballast.open("ab", buffering=0) as file, suppress(OSError):
                while file.write(bytes(2**20)):
                    pass
            time.sleep(0.05)

    def free(self):
        self.ballast.unlink(missing_ok=True)


@pytest.fixture
def disk(tmp_path):
    """A small tmpfs, since a limit on the size of files gives other errors than a full disk does."""
    if ON_POSTGRESQL:
        pytest.skip("the database must lie on that disk")
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], capture_output=True).returncode:
        pytest.skip("mounting a tmpfs takes root on Linux")
    yield Disk(folder)
    subprocess.run(["umount", "--lazy", folder], check=True)
