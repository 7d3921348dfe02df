import asyncio
from dataclasses import replace
from datetime import UTC, datetime

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import Kind, Status, Trust
from memoryapp.core.transcripts import Role
from memoryapp.db.jobs import Task
from memoryapp.editing.commit import commit_version
from memoryapp.privacy.typed_text import CONSOLE, write_source
from workers.runner import run_job
from workers.tasks import mirror


def remember(store, text, page, kind="fact", *, description="", **fields):
    cited = write_source(store, text, actor=OPERATOR, format=CONSOLE, role=Role.HUMAN)
    at = datetime(2026, 3, 1, tzinfo=UTC)
    entry = EntryState(store.entries.create().pk, Kind(kind), text, page, at, Trust.PERSON, (cited,), **fields)
    name = page.split("/")[1].removesuffix(".md")
    commit_version(store, actor=OPERATOR, entries=[entry], new_pages=[Page(page, name, description or f"On {name}")])
    return entry


def retire(store, entry, status=Status.FORGOTTEN):
    commit_version(store, actor=OPERATOR, entries=[replace(entry, status=status)])


def withhold(store, entry):
    store.withholdings.create(entry_id=entry.id, cause="replacement", cause_id=0)


def work(store):
    """One round of the schedule and the worker. Returns how many jobs there were."""
    mirror.tick()
    jobs = list(store.jobs.filter(task=Task.MIRROR, state="queued").values_list("pk", flat=True))
    for job in jobs:
        run_job(job)
    return len(jobs)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def over_mcp(server, *calls, token="", **options):
    """A new client's results for these (tool, arguments) pairs. `server` is an address, or what starts a process."""

    async def talk():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}".strip()}, timeout=60) as http:
            is_address = isinstance(server, str)
            transport = streamable_http_client(f"{server}/mcp", http_client=http) if is_address else server
            async with Client(transport, **options) as client:
                return [await (client.call_tool(*call) if call else client.list_tools()) for call in calls]

    return asyncio.run(talk())


def text_of(result):
    return "\n".join(block.text for block in result.content)
