"""The parts of `up` as processes of their own, backups, and `doctor`."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count
from reviewapp.installation.config import DEFAULT_PORT
from reviewapp.project.commands.grammar import argument, command, flag, number, port
from reviewapp.project.commands.shared import show, warn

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
    "entry.retracted": "entries taken out or cut back, having been corrected or taken back since",
    "digest.cut": "digests cut back",
    "entry.forgotten": "entries forgotten",
    "source.closed": "sessions closed",
    "source.unshared": "sessions unshared",
}


@command("Serve the console, the API and MCP, with no worker.", indexes=False)
@argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
@argument("--port", type=port, default=DEFAULT_PORT, metavar="N")
def web(args: Namespace) -> None:
    import uvicorn
    from django.conf import settings

    from reviewapp.installation.address import listen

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


@command("Do jobs. Any number can run.", indexes=False)
@argument("--queue", choices=("analysis", "git"), help="only these jobs; analysis needs no shared disk")
@argument("--threads", type=number, metavar="N", help="jobs at once (default: worker_threads)")
def worker(args: Namespace) -> None:
    from django.conf import settings
    from django.db import connection

    from workers.celery import run_worker

    _require_redis()
    if connection.vendor == "sqlite":
        logger.warning("DREAMDESK_DATABASE_URL is not set, so this worker knows only the jobs in %s.", settings.HOME)
    queues = {None: settings.QUEUES, "analysis": [settings.ANALYSIS_QUEUE], "git": [settings.GIT_QUEUE]}[args.queue]
    run_worker(args.threads or settings.CONFIG.worker_threads, f"--queues={','.join(queues)}")


@command("Start the nights that are due, and find lost jobs. One is enough, and two do no harm.", indexes=False)
def beat(args: Namespace) -> None:
    from workers.celery import run_beat

    _require_redis()
    run_beat()


@command("Write everything, of all stores, to one file. It can run while the rest does.")
@argument("file", type=Path, metavar="FILE")
def backup(args: Namespace) -> None:
    from reviewapp.project import backups

    _warn_of_aside(backups.back_up(args.file))
    show(args, {"path": str(args.file)}, [f"Wrote {args.file}. It is not encrypted, and erasures do not reach it."])


@command("Restore a backup into an empty installation, on either database.")
@argument("--ledger", type=Path, metavar="FILE", help="a newer ledger, or backup, to apply")
@flag("--drill", "leave its folders, digests and hosted stores out")
@argument("file", type=Path, metavar="FILE")
def restore(args: Namespace) -> None:
    from memoryapp.models import Store
    from reviewapp.project import backups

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


@command("Write the ledger, with which a restore ends again what was erased or revoked since.")
@flag("--apply", "apply the file here instead")
@argument("file", type=Path, metavar="FILE")
def ledger(args: Namespace) -> None:
    from memoryapp.ledger.document import apply_ledger
    from reviewapp.erasure.ledger_parts import ALL_PARTS
    from reviewapp.project import backups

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


@command("Check the set-up, and name a remedy for each problem.", indexes=False)
def doctor(args: Namespace) -> int:
    from reviewapp.project.doctor import examine

    results = examine()
    lines = [
        f"{'problem' if result.remedy else 'ok':<8} {result.check:<12} {result.found} {result.remedy}".rstrip()
        for result in results
    ]
    show(args, {"checks": [vars(result) | {"ok": not result.remedy} for result in results]}, lines)
    return int(any(result.remedy for result in results))


def _warn_of_aside(aside: Path | None) -> None:
    if aside:
        warn(f"The file that was there is from before a restore, or from another installation. It is kept as {aside}.")


def _report_on(written: dict[str, Any]) -> tuple[dict[str, int], str]:
    """Warns of a ledger's gaps. Returns what it has just brought about, as counts by audit action and as a sentence."""
    from memoryapp.ledger.document import is_old, lacks_parts, last_applied, stores_missing_from, stores_unknown_here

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
    from django.conf import settings

    if settings.BROKER_FILE:
        raise DreamdeskError(
            "Separate processes need a broker. Set DREAMDESK_REDIS_URL, or run them all with `dreamdesk up`."
        )
