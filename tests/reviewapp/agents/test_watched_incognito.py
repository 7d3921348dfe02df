"""A session that was started with DREAMDESK_INCOGNITO=1 stays out, though its log is read by another way."""

import io
import json

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.ingest.files import ingest
from memoryapp.models import Turn
from reviewapp.agents import hooks
from reviewapp.agents.capture import Outbox
from reviewapp.agents.connection import Connection
from tests.reviewapp.agents.test_connect import TOOLS, transcript
from tests.support.helpers import OTHER_RULE, RULE

PRIVATE, ORDINARY = "0b9d5c1e-7a42-4f6b-9c03-5e8a1d2f4b67", "6f1e2d3c-4b5a-4968-8776-655443322110"


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("hook", ["start", "end"])
def test_either_hook_alone_keeps_the_session_out(store, tmp_path, monkeypatch, tool, hook):
    connection = Connection(tmp_path / "connection", tool, wait=0)
    connection.save()
    (connection.folder / hooks.DOWN).touch()  # no note is fetched
    monkeypatch.setattr(Connection, "open_store", lambda _: store)
    sent = []
    monkeypatch.setattr(hooks, "_send_apart", lambda _, path: sent.append(path))
    log = transcript(tmp_path / "logs" / f"{PRIVATE}.jsonl", tool, RULE, cwd=tmp_path)
    monkeypatch.setenv("DREAMDESK_INCOGNITO", "1")
    monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps({"session_id": PRIVATE, "transcript_path": str(log)})))
    getattr(hooks, hook)(connection)
    (connection.folder / hooks.DOWN).unlink()
    Outbox(connection).deliver(*sent)

    transcript(tmp_path / "logs" / f"{ORDINARY}.jsonl", tool, OTHER_RULE, cwd=tmp_path)
    ingest(store, [tmp_path / "logs"], actor=OPERATOR)
    assert list(Turn.objects.values_list("text", flat=True)) == [OTHER_RULE]
