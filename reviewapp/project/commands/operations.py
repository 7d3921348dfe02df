"""The parts of `up` as processes of their own, backups, and `doctor`."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from memoryapp.ledger.document import (
    apply_ledger,
    is_old,
    lacks_parts,
    last_applied,
    stores_missing_from,
    stores_unknown_here,
)
from memoryapp.models import Store
from reviewapp.erasure.ledger_parts import ALL_PARTS
from reviewapp.installation.address import listen
from reviewapp.project import backups
from reviewapp.project.commands import show, warn

logger = logging.getLogger(__name__)

REAPPLIED = {
    "store.created": "stores that the backup lacks, made again empty",
    "member.removed": "members removed",
    "member.granted": "roles reduced",
    "token.revoked": "tokens revoked",
    "invitation.withdrawn": "invitations withdrawn",
    "password.set": "passwords changed",
    "profile.saved": "profiles saved",
    "rule.added": "incognito rules added",
    "learning.paused": "pauses added",
    "hold.placed": "holds placed",
    "hold.released": "holds released",
    "change.rejected": "changes rejected",
    "entry.forgotten": "entries forgotten",
    "source.closed": "sessions closed",
    "source.unshared": "sessions unshared",
}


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
    data: dict[str, Any] = {"stores": stores, "erasures": erasures}
    lines = [f"Restored {count(stores, 'store')}. Everyone has to sign in again."]
    if args.ledger:
        data["reapplied"], told = _report_on(backups.read_ledger(args.ledger))
        lines.append(f"Applied {count(erasures, 'later erasure')}.{told}")
    else:
        lines.append(
            "What was erased after the backup is back, and so are revoked tokens, removed members and old passwords. "
            "`dreamdesk ledger FILE --apply` ends them again."
        )
    show(args, data, lines)


def ledger(args: Namespace) -> None:
    if args.apply:
        written = backups.read_ledger(args.file)
        erasures = apply_ledger(written, ALL_PARTS)
        backups.settle()
        reapplied, told = _report_on(written)
        line = f"Applied {count(erasures, 'new erasure')}.{told}"
        show(args, {"erasures": erasures, "reapplied": reapplied}, [line])
    else:
        _warn_of_aside(backups.write_ledger(args.file))
        show(args, {"path": str(args.file)}, [f"Wrote {args.file}. Without a backup, no text in it can be read."])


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


def _report_on(written: dict[str, Any]) -> tuple[dict[str, int], str]:
    """Warns of a ledger's gaps. Returns what it has just brought about, as counts by audit action and as a sentence."""
    if missing := stores_missing_from(written):
        warn(f"The ledger says nothing of {', '.join(missing)}. Is there a newer one?")
    if unknown := stores_unknown_here(written):
        warn(f"It also covers {count(unknown, 'store')} that the backup lacks. Nothing is kept out of a new one.")
    if lacks_parts(written):
        warn(
            "The ledger is from release 0.4 or earlier, and says nothing of access. Check the members, tokens, "
            "profiles and incognito rules of each store before you serve it."
        )
    elif is_old(written):
        warn("The ledger is no newer than these stores, so it changed nothing in them.")
    actions = last_applied(written)
    counts = {action: actions[action] for action in REAPPLIED if actions[action]}
    told = ", ".join(f"{REAPPLIED[action]}: {number:,}" for action, number in counts.items())
    return counts, told and f" Also {told}."


def _require_redis() -> None:
    if settings.BROKER_FILE:
        raise DreamdeskError(
            "Separate processes need a broker. Set DREAMDESK_REDIS_URL, or run them all with `dreamdesk up`."
        )
