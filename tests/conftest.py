import gc
import json
import os
import shutil
import signal
from dataclasses import dataclass, replace

import pytest
from django.db import connection

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store, grant_role
from memoryapp.ingest.files import ingest
from memoryapp.search import embeddings
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.project.cli import main
from reviewapp.repository.projection import project
from tests.support.browser import console  # noqa: F401
from tests.support.helpers import MODEL, ON_POSTGRESQL, ROOT, Desk, empty_postgresql, empty_sqlite, session, write
from tests.support.scripting import scripted_claims
from tests.support.servers import new_database
from workers.runner import finish_dream


def pytest_configure():
    # A run in the background ignores Ctrl-C, and the processes that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """Marks the tests that `make quick` leaves out, by what they use."""
    for item in items:
        if "console" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        elif "desk" in item.fixturenames or item.path.is_relative_to(ROOT / "tests" / "system"):
            item.add_marker(pytest.mark.process)


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk every library that the tests import


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment):
    """Starts from a copy of the empty database that the command makes, in place of replaying the migrations."""
    if ON_POSTGRESQL:
        url = new_database(os.environ["TEST_SERVER_URL"], template=empty_postgresql())
        connection.settings_dict["NAME"] = url.rpartition("/")[2]
    else:
        shutil.copy(empty_sqlite(), connection.settings_dict["NAME"])


@pytest.fixture
def store(db, settings, tmp_path):
    settings.HOME = tmp_path / "home"
    return ensure_store("default")


@pytest.fixture
def configure(settings):
    """Changes the operator's settings for one test."""
    return lambda **values: setattr(settings, "CONFIG", replace(settings.CONFIG, **values))


@pytest.fixture
def embedder(configure, monkeypatch):
    """Switches the real embedding model on, here and in a `desk` that is asked for afterwards."""
    if not (MODEL / "tokenizer.json").is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`make model` has not fetched the embedding model")
    monkeypatch.setenv("DREAMDESK_EMBEDDING_MODEL", str(MODEL))
    configure(embedding_model=str(MODEL))
    return embeddings.embedder()


@pytest.fixture
def hand_in(store, tmp_path):
    """Ingests transcripts, each as a file of its own, and returns the results."""
    names = iter(range(1000))

    def hand_in(*transcripts, into=store, actor=OPERATOR, **options):
        paths = [write(tmp_path / "inbox" / f"{next(names)}.txt", each) for each in transcripts]
        report = ingest(into, paths, actor=actor, **options)
        assert report.errors == []
        return list(report.sources.values())

    return hand_in


@pytest.fixture
def dream_over(store, hand_in):
    """Ingests and dreams, and returns the dream's changes other than records and displaced claims."""

    def dream_over(*transcripts, into=store):
        hand_in(*transcripts, into=into)
        dream = start_dream(into, actor=OPERATOR)
        finish_dream(dream)
        assert (dream.state, dream.error) == ("done", "")
        project(into)
        return list(dream.changes.exclude(op="record").exclude(is_displaced=True).order_by("pk"))

    return dream_over


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setattr("workers.analyzers.builtin.analyze", scripted_claims)


@pytest.fixture
def night(script, dream_over):
    """Dreams over one session, a day after the last, and returns the changes other than records."""
    numbers = iter(range(10, 99))

    def night(*said, day=None, by="Ines", **fields):
        number = next(numbers)
        transcript = session(*said, id=f"s{number}", day=day or number, **fields)
        for message in transcript["messages"][::2]:
            message["name"] = by
        return dream_over(transcript)

    return night


@pytest.fixture
def user_with(store):
    return lambda role, name=None: grant_role(store, name or f"the-{role}", role, actor=OPERATOR).user


@dataclass
class Output:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(store, capsys, monkeypatch):
    """The command, in this process and on the test's database."""
    monkeypatch.setattr("reviewapp.installation.home.prepare", lambda **_: None)

    def cli(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Output(status, *capsys.readouterr())

    return cli


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path).migrated()
