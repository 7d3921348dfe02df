"""An installation in processes of its own, on SQLite or on PostgreSQL and Redis, for the benchmarks of deployments."""

import io
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.helpers import ROOT, Desk
from tests.support.servers import PostgreSQL, Redis


class Installation(Desk):
    def __init__(self, stack, postgresql):
        super().__init__(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dreamdesk-"))), embedded=True)
        self.stack = stack
        self.env |= {"HOME": os.environ["HOME"], "PYTHONPATH": str(ROOT)}  # the model's cache lies in the real home
        self.env |= {"DREAMDESK_MODEL_PROVIDER": "builtin", "DREAMDESK_TICK_SECONDS": "10", "DREAMDESK_REDIS_URL": ""}
        if postgresql:
            self.env["DREAMDESK_DATABASE_URL"] = stack.enter_context(PostgreSQL(durable=True)).url
            self.env["DREAMDESK_REDIS_URL"] = stack.enter_context(Redis()).url

    def call(self, function, *arguments):
        """Runs a function of a benchmark inside the installation."""
        module = Path(function.__code__.co_filename).stem
        code = f"from benchmarks.{module} import *; {function.__name__}(*{arguments!r})"
        subprocess.run([*self.command, "shell", "-v", "0", "-c", code], env=self.env, check=True)

    def keep_running(self, *arguments):
        command = [*self.command, *map(str, arguments)]
        process = self.stack.enter_context(subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True))
        self.stack.callback(process.terminate)
        return process

    def count(self, rows):
        return self.sql(f"SELECT count(*) FROM {rows}")[0][0]


@contextmanager
def installation(*, postgresql=True):
    with ExitStack() as stack:
        yield Installation(stack, postgresql)


def hand_in(store, sessions, exchanges, chance):
    """The sessions of the dream's benchmark, cut to so many exchanges of about 2 kB."""
    from benchmarks.dream import remarks, session
    from memoryapp.access.permissions import OPERATOR
    from memoryapp.ingest.files import Ingestion

    made = [session(number, chance, *remarks()) for number in range(sessions)]
    for each in made:
        starts = [at for at, message in enumerate(each["messages"]) if message["role"] == "user"]
        each["messages"] = each["messages"][: (*starts, None)[exchanges]]
    ingestion = Ingestion(store, OPERATOR)
    assert ingestion.add_stream(io.BytesIO(json.dumps(made).encode()), "sessions.json"), ingestion.report


def peak_megabytes(process):
    """Ends the process."""
    process.terminate()
    return os.wait4(process.pid, 0)[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
