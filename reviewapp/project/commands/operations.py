"""The parts of `up` as processes of their own, backups, and `doctor`."""

from argparse import Namespace

from django.conf import settings

from memoryapp.erasure.ledger import apply_ledger
from memoryapp.errors import DreamdeskError
from memoryapp.models import Store
from memoryapp.words import count
from reviewapp.project import backups
from reviewapp.project.address import listen
from reviewapp.project.commands import show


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
    queues = {None: settings.QUEUES, "analysis": [settings.ANALYSIS_QUEUE], "git": [settings.GIT_QUEUE]}[args.queue]
    run_worker(args.threads or settings.CONFIG.worker_threads, f"--queues={','.join(queues)}")


def beat(args: Namespace) -> None:
    from workers.celery import run_beat

    _require_redis()
    run_beat()


def backup(args: Namespace) -> None:
    backups.back_up(args.file)
    show(args, {"path": str(args.file)}, [f"Wrote {args.file}. It is not encrypted, and erasures do not reach it."])


def restore(args: Namespace) -> None:
    erasures, stores = backups.restore(args.file, args.ledger), Store.objects.count()
    since = "What was erased after the backup is back; `dreamdesk ledger FILE --apply` takes it out again."
    lines = [
        f"Restored {count(stores, 'store')}.",
        f"Applied {count(erasures, 'later erasure')}." if args.ledger else since,
    ]
    show(args, {"stores": stores, "erasures": erasures}, lines)


def ledger(args: Namespace) -> None:
    if args.apply:
        erasures = apply_ledger(backups.read_ledger(args.file))
        backups.settle()
        show(args, {"erasures": erasures}, [f"Applied {count(erasures, 'new erasure')}."])
    else:
        backups.write_ledger(args.file)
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


def _require_redis() -> None:
    if settings.BROKER_FILE:
        raise DreamdeskError("Separate processes need a broker. Set REDIS_URL, or run them all with `dreamdesk up`.")
