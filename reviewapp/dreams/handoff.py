"""A dream's open requests: storing them, showing them to the operator, and taking replies.

A job that lacks a reply stores its requests and is set aside, in one transaction. A reply wakes that job, which runs
again from its start, finds the earlier replies saved, and checks the new one as it would any model's.
"""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.core.text import count
from memoryapp.db.jobs import UNFINISHED, Lease, lock_store, take_over
from memoryapp.models import Job, Store
from memoryapp.privacy.blocklist import masker
from reviewapp.models import Dream
from reviewapp.models.handoff import HandoffRequest
from reviewapp.spending.providers import BUILTIN, HANDOFF

# These take text away from models, and a request that was written before them may have it.
OVERTAKING = ("entry.forgotten", "source.closed", "source.expired")
ONLY_DREAMS = (
    "The provider handoff sends nothing, and only a dream can wait for `dreamdesk answer`."
    " For anything else, set model_provider to one that Dreamdesk can ask by itself."
)
ANSWERING = ("dream.started", "prompts.read", "prompts.replied")
ABANDONED_AFTER = timedelta(days=1)
NO_TEXT = {"instructions": "", "input": "", "schema": "", "reply": ""}


def open_requests(store: Store) -> QuerySet[HandoffRequest]:
    return store.handoff_requests.filter(is_answered=False, job__state__in=UNFINISHED).order_by("job", "pk")


def waiting_stores() -> QuerySet[Store]:
    """Selects the stores whose dream cannot end until someone answers."""
    return Store.objects.filter(pk__in=Job.objects.filter(state=Job.State.WAITING, error="").values("store"))


def is_waiting(dream: Dream) -> bool:
    return dream.state == Dream.State.RUNNING and waiting_stores().filter(pk=dream.store_id).exists()


def reserved_dream(store: Store) -> Dream | None:
    """Returns the dream that hands off, if neither a night nor a button may give it to the provider in force.

    The built-in analyzer never stands in for whoever answers, and a model only once they have left off.
    """
    provider = settings.CONFIG.model_provider
    dream = store.dreams.filter(state=Dream.State.RUNNING, analyzer=HANDOFF).first()
    if dream is None or provider == HANDOFF:
        return None
    last = store.audit_events.filter(action__in=(*ANSWERING, "model.chosen")).latest("number")
    is_wanted = provider == BUILTIN or last.at > timezone.now() - ABANDONED_AFTER
    return dream if is_wanted and last.action in ANSWERING else None


def waiting_words(store: Store) -> str:
    """Says that the store's dream waits. Requests that were dropped are not counted until they are written anew."""
    requests = open_requests(store).count()
    return "The dream waits for answers" + (f" to {count(requests, 'request')}." if requests else ".")


@transaction.atomic
def set_aside(lease: Lease, asked: Sequence[HandoffRequest]) -> None:
    """Makes these the job's open requests, and lets it wait for a reply to any of them."""
    job, store = lease.job, lease.job.store
    lock_store(store)
    lease.set_aside()
    store.dreams.filter(state=Dream.State.RUNNING).update(analyzer=HANDOFF)  # this worker may have other settings
    wanted = {request.digest: request for request in asked}
    job.handoff_requests.filter(is_answered=False).exclude(digest__in=wanted).delete()
    same = store.handoff_requests.filter(digest__in=wanted)
    same.filter(is_answered=True).delete()  # their saved replies have gone
    # One that is stored keeps its text and its id, since someone may be answering it.
    same.update(job=job)
    stored = set(same.values_list("digest", flat=True))
    for digest, request in wanted.items():
        if digest not in stored:
            request.job = job
            request.save()
    if same.exclude(reply="").exists():  # it came while the job ran
        take_over(store.jobs.filter(pk=job.pk))


def withdraw_requests(job: Job) -> None:
    """Deletes what an ended job had left open."""
    job.handoff_requests.filter(is_answered=False).delete()


def drop_requests(store: Store) -> None:
    """Has every open request written anew. One whose text comes out the same keeps its id."""
    store.handoff_requests.filter(is_answered=False).delete()
    take_over(store.jobs.filter(state=Job.State.WAITING))


@transaction.atomic
def renew_requests(store: Store) -> None:
    """Drops the requests that have been overtaken, and wakes the jobs that are left with none to wait for."""
    lock_store(store)
    _overtaken(store).delete()
    take_over(store.jobs.filter(state=Job.State.WAITING).exclude(pk__in=open_requests(store).values("job")))


def list_requests(store: Store, names: Collection[str] = (), *, actor: Actor) -> list[HandoffRequest]:
    """Returns the open requests, or those named, to a caller that shows none of their text."""
    _require_operator(actor)
    return [_find(store, name) for name in dict.fromkeys(names)] or list(_current(store))


@transaction.atomic
def read_requests(store: Store, names: Collection[str] = (), *, actor: Actor) -> list[HandoffRequest]:
    """Returns the open requests, or those named, and records that their text was read."""
    lock_store(store)
    if found := list_requests(store, names, actor=actor):
        record_event(store, "prompts.read", actor=actor, requests=[request.pk for request in found])
    return found


@transaction.atomic
def hand_in(store: Store, name: str, reply: str, *, actor: Actor) -> HandoffRequest:
    """Leaves a reply for the request's job to check, and wakes that job."""
    _require_operator(actor)
    lock_store(store)
    request = _find(store, name)
    if request.reply:
        raise DreamdeskError(f"Another reply to request {name} is being checked, so this one was not used.")
    request.reply, request.replies = masker(store)(reply), request.replies + 1
    request.save(update_fields=["reply", "replies"])
    record_event(store, "prompts.replied", actor=actor, request=request.pk)
    take_over(store.jobs.filter(pk=request.job_id, state=Job.State.WAITING))
    return request


def require_taken(handed_in: HandoffRequest) -> None:
    """Raises with the cause, unless the job has taken the reply. Call it once the job has run."""
    name = handed_in.name
    request = HandoffRequest.objects.filter(pk=handed_in.pk).first()
    if request is None:
        raise DreamdeskError(
            f"Request {name} was withdrawn before the reply could be used: the dream no longer needs it."
            " `dreamdesk prompts --list` shows those that are open."
        )
    if not request.is_answered or request.replies != handed_in.replies:
        fault = request.fault or "the dream did not get as far as checking it"
        raise DreamdeskError(f"The reply was not used: {fault}. Request {name} stays open, so answer it again.")


def _require_operator(actor: Actor) -> None:
    # A request holds everybody's sessions, closed ones too, so no role in the store is enough.
    if actor != OPERATOR:
        raise Forbidden("Only the operator can read or answer a dream's requests, with `dreamdesk prompts`.")


def _overtaken(store: Store) -> QuerySet[HandoffRequest]:
    last = store.audit_events.filter(action__in=OVERTAKING).aggregate(last=Max("number"))["last"]
    return store.handoff_requests.filter(is_answered=False, seen__lt=last or 0)


def _current(store: Store) -> QuerySet[HandoffRequest]:
    return open_requests(store).exclude(pk__in=_overtaken(store).values("pk"))


def _find(store: Store, name: str) -> HandoffRequest:
    if request := _current(store).filter(name=name).first():
        return request
    if store.handoff_requests.filter(name=name, is_answered=True).exists():
        raise DreamdeskError(f"Request {name} has been answered already, and that reply stands.")
    raise NotFound(
        f"{store.name} has no open request {name!r}. A request is withdrawn when text in it is erased, excluded or"
        " forgotten, or when the dream no longer needs it. `dreamdesk prompts --list` shows those that are open."
    )
