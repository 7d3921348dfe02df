import pytest

from memoryapp.access.permissions import OPERATOR
from reviewapp.dreams.lifecycle import start_dream
from tests.support.model_server import ModelServer
from workers.runner import run_job


@pytest.fixture
def provider():
    return "anthropic"


@pytest.fixture
def server(provider, store, configure, monkeypatch):
    monkeypatch.setattr("workers.llm.asking.FIRST_WAIT", 0)
    with ModelServer() as server:
        configure(**server.settings(provider), analyze_model="claude-haiku-5-5", analyze_fallback="claude-haiku-4-5")
        yield server


@pytest.fixture
def dream(store, hand_in):
    """Dreams in this thread, a job at a time, so that a script's order holds. Returns the dream, however it ended."""

    def dream(*transcripts, **options):
        hand_in(*transcripts)
        started = start_dream(store, actor=OPERATOR, **options)
        while job := store.jobs.filter(task__in=("analyze", "organize"), state="queued").order_by("pk").first():
            assert not job.error, job.error  # a bug, which would be tried again
            run_job(job.pk)
        started.refresh_from_db()
        return started

    return dream


def claims(dream):
    return sorted(dream.changes.exclude(op="record").values_list("text", flat=True))
