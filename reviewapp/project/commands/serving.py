"""`up`: the console in this process, with a worker and beat as its children."""

from __future__ import annotations

import signal
import socket
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from memoryapp.core.errors import DreamdeskError
from reviewapp.installation.config import DEFAULT_PORT
from reviewapp.project.commands.grammar import DEFAULT_STORE, argument, command, flag, port
from reviewapp.project.commands.shared import show, store_of, warn

if TYPE_CHECKING:
    import uvicorn

    from memoryapp.models import Store

DEMO_STORE = "demo"


class AlreadyRunning(DreamdeskError):
    pass


@command("Run the console, a worker and the schedule, and print a sign-in link.", indexes=False)
@argument("--port", type=port, metavar="N", help=f"default: {DEFAULT_PORT}, or a free one if that is taken")
@flag("--demo", "add a demo store with a dream to review")
def up(args: Namespace) -> None:
    serve(args)


def serve(args: Namespace, when_ready: Callable[[str], None] = lambda link: None) -> None:
    import uvicorn
    from filelock import Timeout

    from memoryapp.db.jobs import take_over
    from memoryapp.db.locks import exclusive
    from memoryapp.models import Job
    from reviewapp.installation.address import console_address, remember_port
    from reviewapp.project.children import Children

    try:
        running = exclusive("up").acquire(timeout=0)
    except Timeout:
        raise AlreadyRunning(
            f"It is already running, at {console_address()}. `dreamdesk login-link` prints a new sign-in link."
        ) from None
    signal.signal(signal.SIGTERM, _stop)
    signal.signal(signal.SIGINT, _stop)
    with running, _listen(args.port) as listener:
        store = _demo(args) if args.demo else store_of(args)
        from reviewapp.project.asgi import application  # from here on, jobs are announced to the worker

        _open_broker()
        take_over(Job.objects.all())  # whatever the last run's worker held
        remember_port(listener.getsockname()[1])
        config = uvicorn.Config(
            application, log_config=None, access_log=False, lifespan="on", timeout_graceful_shutdown=3
        )
        server = uvicorn.Server(config)
        link = sign_in_link(args)
        threading.Thread(target=_announce, args=(args, server, link, store, when_ready), daemon=True).start()
        with Children():
            server.run([listener])


def sign_in_link(args: Namespace) -> str:
    from django.urls import reverse

    from memoryapp.accounts.signin import issue_link
    from reviewapp.installation.address import console_address

    return console_address() + reverse("redeem-link", args=[issue_link(args.operator.name)])


def _stop(*_: object) -> None:
    # Uvicorn handles the first signal itself, and raises it again once it has shut down.
    raise SystemExit(0)


def _listen(port: int | None) -> socket.socket:
    from reviewapp.installation.address import HOST, listen

    if port is None:
        with suppress(DreamdeskError):
            return listen(HOST, DEFAULT_PORT)
    return listen(HOST, port or 0)


def _open_broker() -> None:
    """Opens the broker before the children start, or they would race to create the embedded one's tables."""
    from django.conf import settings
    from kombu.exceptions import OperationalError

    from workers.celery import app

    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            app.amqp.queues[settings.CELERY_TASK_DEFAULT_QUEUE](broker.default_channel).declare()
    except OperationalError as error:
        raise DreamdeskError(
            f"The broker cannot be reached ({error}). Start it, or unset DREAMDESK_REDIS_URL."
        ) from None


def _demo(args: Namespace) -> Store:
    """Fills a store from the example sessions, by the usual steps. A second start finds nothing to do."""
    from memoryapp.accounts.stores import ensure_store
    from reviewapp.repository.projection import project
    from reviewapp.review.decisions import approve_all

    store = ensure_store(DEMO_STORE if args.store == DEFAULT_STORE else args.store)
    if not store.dreams.exclude(finished_at=None).exists():
        folder = Path(str(files("reviewapp.project") / "demo"))
        if not store.sources.exists():  # the demo approves nothing of anyone's own
            # The notes are approved first, so that the sessions have something to replace and to dispute.
            _dream_over(args, store, folder / "team-notes.md")
            approve_all(store, actor=args.operator)
        _dream_over(args, store, folder)
    project(store)
    return store


def _dream_over(args: Namespace, store: Store, path: Path) -> None:
    from memoryapp.ingest.files import ingest
    from reviewapp.dreams.lifecycle import start_dream
    from workers.runner import finish_dream

    for problem in ingest(store, [path], actor=args.operator).errors:
        warn(f"dreamdesk: {problem.path}: {problem.message}")
    if dream := start_dream(store, actor=args.operator):
        finish_dream(dream)


def _announce(args: Namespace, server: uvicorn.Server, link: str, store: Store, then: Callable[[str], None]) -> None:
    from django.conf import settings

    while not server.started:
        time.sleep(0.05)
    lines = [
        f"Dreamdesk is running, with its data in {settings.HOME}. Ctrl-C stops it.",
        "Sign in with this link, which works once, within 15 minutes:",
        f"\n    {link}\n",
    ]
    show(args, {"url": link, "store": store.name}, lines)
    then(link)
