import pytest

from memoryapp.access.permissions import OPERATOR
from reviewapp.dreams.lifecycle import start_dream
from tests.support.helpers import session
from tests.support.model_server import ModelServer
from workers.runner import finish_dream, run_job


def ruling(*verdicts):
    """Stands in for a model. It gives each (words, verdict, other words) on a pair whose texts hold those."""

    def answer(asked):
        texts = {row["id"]: row["text"] for row in asked.section("statements")}
        rulings = [
            {
                "claim": case["claim"],
                "verdicts": [
                    {"candidate": other, "verdict": verdict}
                    for other in case["candidates"]
                    for claim_words, verdict, other_words in verdicts
                    if claim_words in texts[case["claim"]] and other_words in texts[other]
                ],
            }
            for case in asked.section("cases")
        ]
        return {"rulings": rulings}

    return answer


def sessions(*said, first=1, **fields):
    """One session a day for each thing said."""
    return [session(words, id=f"day{day}", day=day, **fields) for day, words in enumerate(said, first)]


@pytest.fixture
def judge(store):
    with ModelServer(ruling()) as server:
        yield server


@pytest.fixture
def judged(store, script, judge, hand_in, configure):
    """Dreams with the scripted analyzer and a model as judge, and returns the dream."""

    def judged(*transcripts, **settings):
        configure(model_provider="builtin")
        if transcripts:
            hand_in(*transcripts)
        dream = start_dream(store, actor=OPERATOR)
        while job := store.jobs.filter(task="analyze", state="queued").first():
            run_job(job.pk)
        settings = judge.settings("anthropic") | settings
        configure(**settings)
        store.dreams.filter(pk=dream.pk).update(analyzer=settings["model_provider"])
        dream.refresh_from_db()
        finish_dream(dream)
        assert dream.error == ""
        return dream

    return judged
