"""The provider `handoff`: a request is stored for whoever will be the model, and nothing is sent."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TypeVar

from django.db import transaction

from memoryapp.db.jobs import Lease, lock_store
from memoryapp.privacy.blocklist import masker
from reviewapp.dreams.handoff import NO_TEXT, ONLY_DREAMS, set_aside, withdraw_requests
from reviewapp.models.handoff import HandoffRequest
from reviewapp.models.spending import ModelCall
from reviewapp.spending.caps import Account
from reviewapp.spending.prices import Usage
from reviewapp.spending.providers import BYTES_PER_TOKEN, NotSetUp
from workers.llm.wire import Ending, Request

R = TypeVar("R")

NAME_LENGTH = 10


class Awaiting(Exception):
    """A request has no answer yet.

    A job that has other requests catches it, issues those, and raises it at the end: the runner then sets the job
    aside until one of them is answered.
    """


@dataclass
class _Run:
    lease: Lease
    seen: int
    asked: list[HandoffRequest] = field(default_factory=list)


_run: ContextVar[_Run] = ContextVar("run")


@contextmanager
def awaiting_answers(lease: Lease) -> Iterator[None]:
    """Collects the requests of the job that runs inside, and sets it aside with them if it raises `Awaiting`."""
    run = _Run(lease, lease.job.store.audit_length)
    token = _run.set(run)
    try:
        yield
    except Awaiting:
        set_aside(lease, run.asked)
    else:
        if lease.job.attempt > 1:  # it may have waited before
            withdraw_requests(lease.job)
    finally:
        _run.reset(token)


def hand_off(
    account: Account,
    request: Request,
    version: str,
    digest: str,
    *,
    read: Callable[[str], tuple[R | None, str]],
    save: Callable[[R], None],
) -> R:
    """Returns the reply that was handed in for this request, or else asks for one and raises `Awaiting`.

    `read` gives a text's reply, or else what is wrong with it.
    """
    if account.dream is None:
        raise NotSetUp(ONLY_DREAMS)
    store, run = account.store, _run.get()
    if stored := store.handoff_requests.filter(digest=digest).exclude(reply="").first():
        reply, fault = read(stored.reply)
        with transaction.atomic():
            lock_store(store)
            run.lease.check()
            row = store.handoff_requests.filter(pk=stored.pk, replies=stored.replies, is_answered=False)
            if reply is None:
                row.update(reply="", fault=fault)
            elif row.update(is_answered=True, **NO_TEXT):
                _count(account, stored, request.model, version)
                save(reply)
                return reply

    # Under a legal hold, erased words still stand in the rows.
    instructions, data = masker(store).mask_all([request.instructions, request.data])
    run.asked.append(
        HandoffRequest(
            store=store,
            digest=digest,
            name=store.digest("request", digest, instructions, data)[:NAME_LENGTH],
            step=run.lease.job.task,
            seen=run.seen,
            instructions=instructions,
            input=data,
            schema=json.dumps(request.schema),
        )
    )
    raise Awaiting


def _count(account: Account, request: HandoffRequest, model: str, version: str) -> None:
    """Enters an answered request in the ledger, by its size and at no cost."""
    sent, written = f"{request.instructions}{request.input}{request.schema}", request.reply
    usage = Usage(len(sent.encode()) // BYTES_PER_TOKEN, len(written.encode()) // BYTES_PER_TOKEN)
    call = ModelCall.objects.create(
        store=account.store,
        dream=account.dream,
        source=account.source,
        run=account.run,
        model=model,
        prompt_version=version,
    )
    account.settle(call, Ending.ANSWERED, usage, Decimal(0))
