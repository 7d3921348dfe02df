import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.tokens import issue_token
from reviewapp.agents.local import LocalMemory
from reviewapp.project.routing import build_application
from tests.reviewapp.agents.support import remember
from tests.support.helpers import wait_for


@pytest.fixture
def known(store):
    """Approved entries, by a short name."""
    return {
        "linter": remember(store, "Always run the linter before you commit.", "notes/preferences.md", "preference"),
        "billing": remember(
            store,
            "Roll back billing with `shipit undo billing --fast`.",
            "skills/billing-rollback/SKILL.md",
            "procedure",
            project="billing",
            episodes=("Without --fast it timed out.",),
        ),
        "search": remember(store, "The search index lives in Oslo.", "knowledge/search.md", project="search"),
        "office": remember(store, "Invoices go to the Leeds office.", "knowledge/general.md"),
    }


@pytest.fixture
def token_for(store):
    return lambda **options: issue_token(store, actor=OPERATOR, **options)[1]


@pytest.fixture
def memory(store):
    return lambda profile="default": LocalMemory.on_this_machine(store, profile)


@pytest.fixture
def serve(transactional_db, store):
    """Runs the whole application in this process, on the test's database, and yields its address."""

    @contextmanager
    def serve(port=0):
        config = uvicorn.Config(build_application(), log_config=None, lifespan="on", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        with socket.create_server(("127.0.0.1", port)) as listener:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
            thread.start()
            wait_for(lambda: server.started)
            try:
                yield address
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture
def address(serve):
    with serve() as address:
        yield address


@pytest.fixture
def anthropic_api(monkeypatch):
    """The SDK, here and in a `desk` that is asked for afterwards, calls this server."""
    from tests.reviewapp.agents.hosted_server import KEY, HostedServer  # the SDK is slow to load

    server = HostedServer()
    with server.serving() as address:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", address)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield server
