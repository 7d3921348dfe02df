"""The parts of `up` as processes of their own, backups, and `doctor`."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection

from memoryapp.erasure.ledger import apply_ledger, stores_missing_from, stores_unknown_here
from memoryapp.errors import DreamdeskError
from memoryapp.models import Store
from memoryapp.words import count
from reviewapp.project import backups
from reviewapp.project.address import listen
from reviewapp.project.commands import show, warn

logger = logging.getLogger(__name__)


def web(args: Namespace) -> None:
    import uvicorn

    _require_redis()
    from reviewapp.project.asgi import application

    # No access log: a path can be a sign-in link, and a query an agent's question.
    config = uvicorn.Config(
        application,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=10,
        forwarded_allow_ips=list(settings.CONFIG.trusted_proxies),
    )
    with listen(args.host, args.port) as listener:
        url = f"http://{args.host}:{listener.getsockname()[1]}"
        show(args, {"url": url}, [f"Serving on {url}"])
        uvicorn.Server(config).run([listener])


def worker(args: Namespace) -> None:
    from workers.celery import run_worker

    _require_redis()
    if connection.vendor == "sqlite":
        logger.warning("DREAMDESK_DATABASE_URL is not set, so this worker knows only the jobs in %s.", settings.HOME)
    queues = {None: settings.QUEUES, "analysis": [settings.ANALYSIS_QUEUE], "git": [settings.GIT_QUEUE]}[args.queue]
    run_worker(args.threads or settings.CONFIG.worker_threads, f"--queues={','.join(queues)}")


def beat(args: Namespace) -> None:
    from workers.celery import run_beat

    _require_redis()
    run_beat()


def backup(args: Namespace) -> None:
    _warn_of_aside(backups.back_up(args.file))
    show(args, {"path": str(args.file)}, [f"Wrote {args.file}. It is not encrypted, and erasures do not reach it."])


def restore(args: Namespace) -> None:
    erasures, stores = backups.restore(args.file, args.ledger, is_drill=args.drill), Store.objects.count()
    if args.ledger:
        _warn_of_gaps(backups.read_ledger(args.ledger))
    since = "What was erased after the backup is back; `dreamdesk ledger FILE --apply` takes it out again."
    lines = [
        f"Restored {count(stores, 'store')}.",
        f"Applied {count(erasures, 'later erasure')}." if args.ledger else since,
    ]
    show(args, {"stores": stores, "erasures": erasures}, lines)


def ledger(args: Namespace) -> None:
    if args.apply:
        written = backups.read_ledger(args.file)
        erasures = apply_ledger(written)
        backups.settle()
        _warn_of_gaps(written)
        show(args, {"erasures": erasures}, [f"Applied {count(erasures, 'new erasure')}."])
    else:
        _warn_of_aside(backups.write_ledger(args.file))
        show(args, {"path": str(args.file)}, [f"Wrote {args.file}. It holds ids and keyed hashes, and no text."])


def doctor(args: Namespace) -> int:
    from reviewapp.project.doctor import examine

    results = examine()
    lines = [
        f"{'problem' if each.remedy else 'ok':<8} {each.check:<12} {each.found} {each.remedy}".rstrip()
        for each in results
    ]
    show(args, {"checks": [vars(each) | {"ok": not each.remedy} for each in results]}, lines)
    return int(any(each.remedy for each in results))


def _warn_of_aside(aside: Path | None) -> None:
    if aside:
        warn(f"The file that was there is from before a restore, or from another installation. It is kept as {aside}.")


def _warn_of_gaps(written: dict[str, Any]) -> None:
    if missing := stores_missing_from(written):
        warn(f"The ledger says nothing of {', '.join(missing)}. Is there a newer one?")
    if unknown := stores_unknown_here(written):
        warn(f"It also covers {count(unknown, 'store')} that the backup lacks. Nothing is kept out of a new one.")


def _require_redis() -> None:
    if settings.BROKER_FILE:
        raise DreamdeskError(
            "Separate processes need a broker. Set DREAMDESK_REDIS_URL, or run them all with `dreamdesk up`."
        )
