import io
import json

import pytest

from memoryapp.access.permissions import OPERATOR
from reviewapp.review.decisions import approve
from reviewapp.trials.files import read_tasks
from reviewapp.trials.running import start_trial
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.model_server import ModelServer
from workers.trial_runner import finish_trial

MODEL, JUDGE = "claude-haiku-5-5", "claude-sonnet-5-5"
LINTER = {"question": "What comes before a commit?", "expect": "linter"}
BRANCH = {"question": "Where must I never push?", "expect": "release"}
HERON = {"question": "Which bird sat on the roof?", "expect": "heron"}  # said in passing, so in no entry
UNKNOWN = "I do not know."


def notes_of(asked):
    return [line.partition(") ")[2] for line in asked.data.splitlines() if line.startswith("- (")]


def kind_of(asked):
    return next(name for name in ("answer", "score", "better") if name in asked.schema["properties"])


def fair_model(asked):
    """It answers with its notes, and judges by whether an answer holds the reference."""
    if kind_of(asked) == "answer":
        return {"answer": " ".join(notes_of(asked)) or UNKNOWN}
    given = json.loads(asked.data)
    right = {name: given["reference"] in each["text"] for name, each in given.items() if isinstance(each, dict)}
    if kind_of(asked) == "score":
        return {"reason": "By the reference.", "score": 5 if right["answer"] else 2}
    return {"reason": "", "better": "tie" if right["first"] == right["second"] else max(right, key=right.get)}


@pytest.fixture
def remembered(store, dream_over):
    """The ids of two approved entries, each from a session of its own."""
    changes = dream_over(
        session(RULE, id="a"), session(OTHER_RULE, id="b"), session("A heron sat on the roof.", id="c")
    )
    approve(store, [change.pk for change in changes], actor=OPERATOR)
    store.refresh_from_db()
    entries = {change.text: change.entry_id for change in changes}
    assert len(entries) == 2
    return [next(pk for text, pk in entries.items() if rule in text) for rule in (RULE, OTHER_RULE)]


@pytest.fixture
def server(remembered, configure, monkeypatch):
    monkeypatch.setattr("workers.llm.asking.FIRST_WAIT", 0)
    with ModelServer(fair_model) as server:
        configure(**server.settings("openai"), analyze_model=MODEL, analyze_fallback="claude-haiku-4-5")
        configure(organize_model=JUDGE)
        yield server


@pytest.fixture
def start(store, server):
    def start(*tasks, actor=OPERATOR, **options):
        file = io.BytesIO("\n".join(map(json.dumps, tasks)).encode())
        return start_trial(store, read_tasks(store, file), actor=actor, **options)

    return start


@pytest.fixture
def run(start):
    def run(*tasks, **options):
        finish_trial(trial := start(*tasks, **options))
        return trial

    return run
