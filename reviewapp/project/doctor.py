"""Checks of the set-up. None spends money or sends a message."""

import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks
from django.db import connection

from memoryapp.core.errors import describe
from memoryapp.models import Source, Store, WatchedFolder
from memoryapp.models.privacy import Erasure, Verification
from memoryapp.models.sources import PARKED_AFTER
from memoryapp.search import embeddings
from reviewapp.dreams.pauses import paused_stores
from reviewapp.installation.config import PARSERS, variable_for
from reviewapp.monitoring.health import PATIENCE, health, stores_behind
from reviewapp.spending.estimates import estimate, month_spend
from reviewapp.spending.night_caps import night_use
from reviewapp.spending.programs import why_not
from reviewapp.spending.providers import BUILTIN, HANDOFF, PROGRAMS, configured_provider, installed_programs

LEAST_FREE_BYTES = 500_000_000
Findings = Iterator[tuple[str, str]]  # what was found, and the remedy if it is a problem


@dataclass(frozen=True)
class Result:
    check: str
    found: str
    remedy: str


def examine() -> list[Result]:
    results: list[Result] = []
    for name, check in CHECKS.items():
        try:
            results += [Result(name, *finding) for finding in check()]
        except Exception as error:  # the other checks may say why
            results.append(Result(name, "It could not be checked.", describe(error)))
    return results


def _settings() -> Findings:
    known = [variable_for(name) for name in (*PARSERS, "home", "traceback", "token", "url", "incognito")]
    unknown = sorted(name for name in os.environ if name.startswith("DREAMDESK_") and name not in known)
    for name in unknown:
        yield f"{name} is no setting.", f"Did you mean {get_close_matches(name, known, cutoff=0)[0]}?"
    if not unknown:
        yield "All are valid.", ""


def _folder() -> Findings:
    home, free = settings.HOME, shutil.disk_usage(settings.HOME).free
    yield f"{home} has {free / 1e9:.1f} GB free.", "" if free > LEAST_FREE_BYTES else "Make room on its disk."
    if any(path.stat().st_mode & 0o077 for path in (home, home / "config.toml") if path.exists()):
        yield "Other users can read it or its config.toml.", f"Run: chmod -R go= '{home}'"


def _database() -> Findings:
    version = ".".join(map(str, connection.get_database_version()))
    yield f"{connection.display_name} {version}, with {Store.objects.count()} store(s).", ""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            if cursor.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                yield "Its file is damaged.", "Restore a backup into an empty folder with `dreamdesk restore`."


def _broker() -> Findings:
    if settings.BROKER_FILE:
        yield "Embedded; `dreamdesk up` runs the worker.", ""
        return
    from kombu import Connection
    from kombu.exceptions import OperationalError

    try:
        with Connection(settings.CELERY_BROKER_URL, connect_timeout=5) as broker:
            broker.ensure_connection(max_retries=0)
        yield "Redis answers.", ""
    except OperationalError as error:
        yield f"Redis cannot be reached ({error}).", "Start it, or correct DREAMDESK_REDIS_URL."


def _git() -> Findings:
    written = Store.objects.filter(pk__in=Store.objects.filter(versions__commit__gt="").values("pk"))
    missing = [store.name for store in written if not store.repository.is_dir()]
    if missing:
        remedy = "Run commands where the data folder is, or build it afresh with `dreamdesk verify --repair`."
        yield f"The repository of {_some(missing)} is missing.", remedy
    else:
        yield "Each store has its repository.", ""


def _search() -> Findings:
    if settings.CONFIG.embedding_model == "off":
        yield "By words alone, as set.", ""
    elif embeddings.embedder():
        yield f"By words and meaning, with {settings.CONFIG.embedding_model}.", ""
    else:
        yield embeddings.problem(), "Point embedding_model at a folder with the model, or set it to off."


def _analyzer() -> Findings:
    trial = estimate(1, 1)
    if trial.provider == BUILTIN:
        yield "Built in; nothing is sent anywhere.", ""
    elif not trial.requests:
        yield f"{trial.provider} is not set up.", trial.warning
    elif trial.provider == HANDOFF:
        yield "handoff; nothing is sent, and a dream waits for `dreamdesk answer`.", ""
    elif trial.provider in PROGRAMS:
        provider = configured_provider()
        reasons = dict.fromkeys(filter(None, (why_not(store, provider) for store in Store.objects.all())))
        yield from ((f"{provider.name} cannot be used.", reason) for reason in reasons)
        if path := installed_programs().get(provider.name):
            yield f"{path}, not run by this check. {night_use(provider)}", ""
        elif not reasons:
            yield f"`{PROGRAMS[provider.name]}` is not on PATH.", "Install it, and sign in."
    else:
        spend = month_spend()
        remedy = "" if spend.left_usd else "Raise monthly_cap_usd, or wait for next month."
        yield f"{' and '.join(trial.models)}, not called by this check. {spend}", remedy


def _nights() -> Findings:
    state, run = health(), "`dreamdesk up`" if settings.BROKER_FILE else "`dreamdesk beat` and a worker for each queue"
    last = f"was {state.last_good_night:%Y-%m-%d %H:%M} UTC" if state.last_good_night else "is still to come"
    yield f"The last good night {last}.", ""
    if behind := list(stores_behind().values_list("name", flat=True)):
        yield f"The night of {_some(behind)} failed or is overdue.", f"See `dreamdesk status`, and keep {run} running."
    if paused := list(paused_stores().values_list("name", flat=True)):
        yield f"The dream of {_some(paused)} is paused, and `dreamdesk status` says why.", ""
    if state.oldest_job_seconds >= PATIENCE.total_seconds():
        yield f"A job has waited {state.oldest_job_seconds // 3600} h.", f"Start {run}."
    if parked := Source.objects.unread().filter(failed_nights__gte=PARKED_AFTER).count():
        yield f"{parked} source(s) failed night after night.", "`dreamdesk dream` tries again, and says why they fail."
    for folder in WatchedFolder.objects.select_related("store"):
        if not Path(folder.path).is_dir():
            remedy = f"Mount it, or run `dreamdesk watch --remove --store {folder.store.name} FOLDER`."
            yield f"The watched folder {folder.path} is missing.", remedy


def _promises() -> Findings:
    if failed := list(Verification.objects.exclude(findings=[]).values_list("store__name", flat=True)):
        yield f"The last check of {_some(failed)} had findings.", "Run `dreamdesk verify --store NAME`."
    if open_ := list(Erasure.objects.filter(state=Erasure.State.UNDER_WAY).values_list("store__name", flat=True)):
        yield (
            f"An erasure in {_some(open_)} is unfinished.",
            "A worker resumes it; its receipt says what is in the way.",
        )


def _address() -> Findings:
    url = settings.CONFIG.base_url
    if urlsplit(url).path.strip("/"):
        yield f"{url} has a path.", "The console is served at the top of a host. Give it one of its own."
    elif url.startswith("http:"):
        yield f"{url} is not encrypted.", "Put a TLS proxy in front, and set base_url to its https address."
    elif url:
        faults = checks.run_checks(tags=[checks.Tags.security], include_deployment_checks=True)
        yield from ((f"Django's check {fault.id} fails.", fault.msg) for fault in faults)
        yield f"{url}, behind a TLS proxy.", ""


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


CHECKS: dict[str, Callable[[], Findings]] = {
    "settings": _settings,
    "data folder": _folder,
    "database": _database,
    "broker": _broker,
    "git": _git,
    "search": _search,
    "analyzer": _analyzer,
    "nights": _nights,
    "promises": _promises,
    "address": _address,
}
