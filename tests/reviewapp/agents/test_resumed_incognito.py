"""What a hook makes of a blanket switch, and of two remotes with one name."""

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.ingest.files import ingest
from memoryapp.models import Turn
from reviewapp.agents.capture import Outbox
from reviewapp.review.decisions import approve_all
from tests.memoryapp.ingest.test_project_names import ACME, GLOBEX, clone
from tests.reviewapp.agents.test_connect import TOOLS, connect_to, home, transcript  # noqa: F401
from tests.support.helpers import OTHER_RULE, RULE


@pytest.mark.parametrize("tool", TOOLS)
def test_resuming_with_the_variable_keeps_the_stored_part(address, connect_to, home, store, cli, tool, monkeypatch):  # noqa: F811
    outbox = Outbox(connect_to(address, tool))
    outbox.deliver(str(transcript(home / "s1.jsonl", tool, RULE)))
    monkeypatch.setenv("DREAMDESK_INCOGNITO", "1")
    outbox.deliver(str(resumed := transcript(home / "s1.jsonl", tool, RULE, OTHER_RULE)))
    assert f"`dreamdesk exclude {store.sources.get().pk}`" in cli("connect").out
    ingest(store, [resumed], actor=OPERATOR)  # as a watched folder would
    assert Turn.objects.get().text == RULE
    outbox.deliver(str(transcript(home / "s1.jsonl", tool, RULE, OTHER_RULE, "#incognito")))
    assert not Turn.objects.exists()
    assert "is erased" in cli("connect").out


def test_a_server_tells_a_hooks_remote_from_its_namesake(address, connect_to, home, store, night):  # noqa: F811
    folders = [clone(home / "a" / "api", ACME), clone(home / "b" / "api", GLOBEX)]
    for remote, port in (("ssh://github.com/acme/api", 8080), (GLOBEX, 9090)):
        night(f"fact port: The server listens on port {port}", cwd=str(clone(home / str(port), remote)))
    approve_all(store, actor=OPERATOR)
    connection = connect_to(address, "codex")
    for folder, port in zip(folders, ("8080", "9090"), strict=True):
        memory, project = connection.open(folder)
        assert [entry["text"][-4:] for entry in memory.recall("server port", project=project)[0]] == [port]
