"""Anthropic's Managed Agents: sessions are pulled from an agent, and approved pages are pushed to a memory store."""

import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import WORKER, Actor, Right, require
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.db.locks import exclusive
from memoryapp.ingest.files import Ingestion
from memoryapp.ingest.report import Report
from memoryapp.models import Hosted, Store
from memoryapp.privacy.typed_text import clean
from memoryapp.serving.profiles import DEFAULT, find_profile, scope_of
from memoryapp.serving.served_pages import ServedPages, served_stamp
from reviewapp.agents.hosted_folder import HostedFolder, Pushed
from reviewapp.spending.providers import anthropic_url

if TYPE_CHECKING:  # the SDK is slow to load
    from anthropic import Anthropic
    from anthropic.types.beta import BetaManagedAgentsSession

REMOTE_ID = re.compile(r"[\w-]{1,200}", re.ASCII)
ENTRY_START = re.compile(r"^(?!  - )", re.MULTILINE)  # any line but an episode or the links of the entry above
PULL_EVERY, RETRY_AFTER = timedelta(hours=1), timedelta(minutes=10)


def pull(store: Store, agent_id: str, *, actor: Actor, project: str | None = None, follow: bool = False) -> Report:
    """Hands in the agent's finished sessions. One that has not changed since the last pull is not fetched again."""
    given = {} if project is None else {"project": clean(store, project)}
    with _linked(store, Hosted.Direction.PULL, agent_id, actor, follow, given) as (client, row):
        ingestion, known = Ingestion(store, actor, project=row.project), set(row.stamps)
        for session in client.beta.sessions.list(
            agent_id=agent_id, statuses=["idle", "terminated"], include_archived=True, order="asc", limit=100
        ):
            stamp = store.digest(session.id, session.updated_at.isoformat())
            if stamp in known or (export := _export_of(client, session)) is None:
                continue
            if ingestion.add_stream(io.BytesIO(export), f"{session.id}.json"):
                row.stamps.append(stamp)
        row.due_at = timezone.now() + PULL_EVERY
        row.error = f"{len(ingestion.report.errors)} sessions could not be read." if ingestion.report.errors else ""
    return ingestion.report


def push(
    store: Store, memory_store_id: str, *, actor: Actor, profile: str | None = None, follow: bool = False
) -> Pushed:
    """Makes this store's folder there hold the served pages and nothing else. It touches nothing outside it."""
    given = {} if profile is None else {"profile": find_profile(store, profile).profile}
    with _linked(store, Hosted.Direction.PUSH, memory_store_id, actor, follow, given) as (client, row):
        return _push(client, row, actor, only_takes=False)


def withdraw(store: Store) -> None:
    """Takes what was forgotten or erased out of the memory stores. One that is not followed is sent nothing new."""
    for row in store.hosted.filter(direction=Hosted.Direction.PUSH).order_by("pk"):
        _update(row)


def _update(row: Hosted) -> None:
    # One that has been deleted must not hold up every erasure. The row keeps the error, and the receipt names it.
    with suppress(DreamdeskError), _linked(row.store, row.direction, row.remote_id, WORKER, False, {}) as linked:
        _push(*linked, WORKER, only_takes=not row.follows)


def uncleared(store: Store) -> list[Hosted]:
    """Returns the memory stores that may still hold what was forgotten or erased."""
    return [row for row in store.hosted.filter(direction=Hosted.Direction.PUSH).order_by("pk") if row.awaits_clearing()]


def hosted_files(memory_store_id: str) -> list[tuple[str, str, datetime]]:
    """Returns each memory's name, text and date."""
    with _client(memory_store_id) as client:
        listed = client.beta.memory_stores.memories.list(memory_store_id, view="full")
        return [(memory_store_id + m.path, m.content or "", m.updated_at) for m in listed if m.type == "memory"]


@transaction.atomic
def stop_following(store: Store, remote_id: str, *, actor: Actor) -> None:
    require(actor, store, Right.MANAGE)
    row = store.hosted.filter(remote_id=remote_id, follows=True).first()
    if row is None:
        raise NotFound(f"{store.name} does not follow {remote_id}.")
    store.hosted.filter(pk=row.pk).update(follows=False)
    record_event(store, "hosted.stopped", actor=actor, hosted=row.pk)


def due(store: Store) -> list[Hosted]:
    """Returns the rows that the worker should pull from, push to or clear now."""
    rows = store.hosted.filter(due_at__lte=timezone.now()).select_related("profile")
    return [row for row in rows if _is_behind(row)]


def _is_behind(row: Hosted) -> bool:
    if row.direction == Hosted.Direction.PULL:
        return row.follows
    return row.awaits_clearing() or (row.follows and row.stamps != [_push_stamp(row.store, row)])


def follow(store: Store) -> None:
    for row in due(store):
        if row.direction == Hosted.Direction.PUSH:
            _update(row)
        else:
            with suppress(DreamdeskError):  # the row keeps it, for the settings page
                pull(store, row.remote_id, actor=WORKER)


@contextmanager
def _linked(
    store: Store, direction: str, remote_id: str, actor: Actor, follow: bool, given: Mapping[str, object]
) -> Iterator[tuple["Anthropic", Hosted]]:
    """Yields a client, and the row that keeps the choices and outcome. A vain first attempt leaves no row."""
    require(actor, store, Right.MANAGE)
    with exclusive(f"hosted-{store.pk}"):
        row, is_new = store.hosted.update_or_create(remote_id=remote_id, direction=direction, defaults=given)
        row.error, row.due_at = "", timezone.now()
        try:
            with _client(remote_id) as client:
                yield client, row
        except DreamdeskError as error:
            if is_new and not row.stamps:
                row.delete()
            else:
                row.error, row.due_at = str(error), timezone.now() + RETRY_AFTER
                row.save(update_fields=["error", "due_at", "stamps"])
            raise
        with transaction.atomic():
            row.save(update_fields=["error", "due_at", "stamps"])
            if follow and store.hosted.filter(pk=row.pk, follows=False).update(follows=True):
                record_event(store, "hosted.followed", actor=actor, hosted=row.pk, direction=direction)


@contextmanager
def _client(remote_id: str) -> Iterator["Anthropic"]:
    import anthropic

    if not REMOTE_ID.fullmatch(remote_id):
        raise DreamdeskError(f"{remote_id!r} is not an id. They look like agent_01… and memstore_01….")
    config = settings.CONFIG
    key, url = os.environ.get("ANTHROPIC_API_KEY"), anthropic_url(os.environ.get("ANTHROPIC_BASE_URL", ""))
    if config.model_provider == "anthropic" and config.model_api_key:
        key, url = config.model_api_key.strip(), anthropic_url(config.model_base_url)
    headers = {"anthropic-workspace-id": config.model_workspace_id} if config.model_workspace_id else {}
    if not key:
        raise DreamdeskError("Managed Agents needs a key. Set ANTHROPIC_API_KEY.")
    try:
        with anthropic.Anthropic(api_key=key, base_url=url, default_headers=headers, timeout=60) as client:
            yield client
    except anthropic.APIStatusError as error:  # its own message may quote what was sent
        remedies = {
            401: "Check the key.",
            403: "Check that the key's workspace has Managed Agents.",
            404: "Check the id, and that it is in the key's workspace.",
        }
        remedy = remedies.get(error.status_code, "Run it again to go on from there.")
        if "anthropic-workspace-id" in error.message:
            remedy = "Set model_workspace_id to the workspace that the key is to act in."
        raise DreamdeskError(f"Managed Agents answered {error.status_code} for {remote_id}. {remedy}") from None
    except anthropic.APIError:
        raise DreamdeskError(f"Managed Agents at {url} cannot be reached. Try again later.") from None


def _push(client: "Anthropic", row: Hosted, actor: Actor, *, only_takes: bool) -> Pushed:
    store = row.store
    store.refresh_from_db(fields=["version", "audit_length"])
    stamp, folder = _push_stamp(store, row), HostedFolder(client, row.remote_id, f"/dreamdesk/{store.name}/")
    scope = scope_of(find_profile(store, row.profile.name if row.profile else DEFAULT))
    read_at, files = store.audit_length, ServedPages(store, scope).files()
    wanted = {unicodedata.normalize("NFC", folder.prefix + name): text for name, text in files.items()}
    there = folder.read(with_text=only_takes)
    if only_takes:
        wanted = {path: _in_both(there[path].content or "", text) for path, text in wanted.items() if path in there}
    row.stamps = [""]  # no state at all, until the push is through
    record_event(store, "store.pushed", actor=actor, hosted=row.pk, version=store.version)
    # All that takes text out comes before anything is added, which a full memory store refuses.
    folder.clear(wanted)
    store.hosted.filter(pk=row.pk).update(cleared_to=read_at)
    if not only_takes:
        folder.fill(wanted)
        row.stamps = [stamp]
    return folder.done


def _in_both(pushed: str, served: str) -> str:
    return "".join(filter(set(ENTRY_START.split(served)).__contains__, ENTRY_START.split(pushed)))


def _export_of(client: "Anthropic", session: "BetaManagedAgentsSession") -> bytes | None:
    """Returns the session as the dreaming cookbook exports it; None if it only waits for a tool's answer."""
    sessions = client.beta.sessions
    events = [event.to_dict(mode="json", warnings=False) for event in sessions.events.list(session.id)]
    stops = [event.get("stop_reason") for event in events if event["type"] == "session.status_idle"]
    if session.status == "idle" and stops and isinstance(stops[-1], dict) and stops[-1]["type"] == "requires_action":
        return None
    threads: list[dict[str, object]] = [{"events": events}]
    if any(event["type"] == "session.thread_created" for event in events):
        for thread in sessions.threads.list(session.id):
            if thread.parent_thread_id:
                listed = sessions.threads.events.list(thread.id, session_id=session.id)
                own = [event.to_dict(mode="json", warnings=False) for event in listed]
                threads.append({"id": thread.id, "parent_thread_id": thread.parent_thread_id, "events": own})
    about = session.to_dict(mode="json", warnings=False)
    return json.dumps({"log_format": "managed_agents_export", "session": about, "threads": threads}).encode()


def _push_stamp(store: Store, row: Hosted) -> str:
    return served_stamp(store, find_profile(store, row.profile.name if row.profile else DEFAULT).pk)
