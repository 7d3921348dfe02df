"""Starting, stopping and resuming a trial. Each task is a job, and a few are out at a time."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import WORKER, Actor, Right, require
from memoryapp.core.errors import DreamdeskError, NotFound
from memoryapp.db.jobs import UNFINISHED, Task, lock_store, request_jobs
from memoryapp.models import Job, Store, Turn
from memoryapp.serving.profiles import DEFAULT, find_profile
from reviewapp.dreams.handoff import ONLY_DREAMS
from reviewapp.models.trials import Trial, TrialTask
from reviewapp.spending.providers import HANDOFF, ModelRole, NotSetUp, Provider, configured_provider
from reviewapp.trials.tasks import readable

MOST_TASKS = 2_000
ANSWER_TOKENS = 2_000  # a model may think first
FEWEST_ANSWER_TOKENS = 16
AT_ONCE = 4  # tasks; more would keep a night's jobs waiting


@transaction.atomic
def start_trial(
    store: Store,
    tasks: Sequence[TrialTask],
    *,
    actor: Actor,
    profile: str = DEFAULT,
    version: int | None = None,
    budget: int | None = None,
    deep: bool = False,
    model: str = "",
    judge: str = "",
    answer_tokens: int = ANSWER_TOKENS,
) -> Trial:
    """Starts a trial of unsaved tasks, from `read_tasks` or `tasks_from_cases`."""
    # Only an owner: it spends money, and its answers can tell what is in anyone's transcripts.
    require(actor, store, Right.MANAGE)
    lock_store(store)
    if not 0 < len(tasks := readable(store, tasks)) <= MOST_TASKS:
        raise DreamdeskError(f"A trial takes from 1 to {MOST_TASKS:,} tasks, and there are {len(tasks):,}.")
    model, judge = _models(model, judge, needs_judge=any(task.is_judged for task in tasks))
    edit, version = find_profile(store, profile), store.version if version is None else version
    budget = edit.budget if budget is None else budget
    if not store.versions.filter(number=version).exists():
        raise DreamdeskError(f"{store.name} has no version {version}. Its newest is {store.version}.")
    if deep and not edit.allows_deep:
        raise DreamdeskError(f"The profile {profile} does not allow deep recall. Start the trial without it.")
    room = configured_provider().room * 2 // 3  # the rest is for the question and the notes' labels
    if not 0 < budget <= room:
        raise DreamdeskError(f"Give a budget from 1 to {room:,} characters, which is what the model has room for.")
    if answer_tokens < FEWEST_ANSWER_TOKENS:
        raise DreamdeskError(f"An answer needs at least {FEWEST_ANSWER_TOKENS} tokens.")

    trial = store.trials.create(
        started_by=actor.name,
        task_count=len(tasks),
        version=version,
        last_turn=_last_turn(store, version),
        profile=edit,
        budget=budget,
        is_deep=deep,
        model=model,
        judge=judge,
        answer_tokens=answer_tokens,
    )
    for number, task in enumerate(tasks, 1):
        task.trial, task.number = trial, number
    TrialTask.objects.bulk_create(tasks, batch_size=200)
    record_event(store, "trial.started", actor=actor, trial=trial.pk, version=version, tasks=len(tasks))
    advance(store)
    return trial


def find_trial(store: Store, trial_id: int, *, actor: Actor) -> Trial:
    require(actor, store, Right.INSPECT)
    if trial := store.trials.select_related("profile__profile").filter(pk=trial_id).first():
        return trial
    raise NotFound(f"{store.name} has no trial {trial_id}. `dreamdesk trial` lists them.")


@transaction.atomic
def stop_trial(trial: Trial, *, actor: Actor, error: str = "") -> None:
    """Stops a trial. Requests that are out are still answered, and kept."""
    if _moved(trial, actor, Trial.State.RUNNING, Trial.State.STOPPED, error):
        record_event(trial.store, "trial.stopped", actor=actor, trial=trial.pk)


@transaction.atomic
def resume_trial(trial: Trial, *, actor: Actor) -> None:
    if _moved(trial, actor, Trial.State.STOPPED, Trial.State.RUNNING):
        trial_provider()
        record_event(trial.store, "trial.resumed", actor=actor, trial=trial.pk)
    advance(trial.store)


def advance(store: Store) -> None:
    """Hands out the next tasks of each running trial, or ends it. The caller holds the store's lock."""
    for trial in store.trials.filter(state=Trial.State.RUNNING):
        waiting = trial.tasks.filter(state=TrialTask.State.WAITING).order_by("number")
        out = list(trial_jobs(store).filter(target__in=waiting.values("pk")).values_list("target", flat=True))
        if waiting.exists():
            room = max(at_once() - len(out), 0)
            request_jobs(store, Task.TRIAL, waiting.exclude(pk__in=out).values_list("pk", flat=True)[:room])
        else:
            store.trials.filter(pk=trial.pk).update(state=Trial.State.DONE, finished_at=timezone.now())
            record_event(store, "trial.finished", actor=WORKER, trial=trial.pk)


def trial_jobs(store: Store) -> QuerySet[Job]:
    """Selects the trials' jobs, also those whose task has been erased, since each hands out the next."""
    return store.jobs.filter(task=Task.TRIAL, state__in=UNFINISHED)


def trial_provider() -> Provider:
    """Returns the configured provider, or raises if a trial cannot ask it."""
    provider = configured_provider()
    if provider.name == HANDOFF:
        raise NotSetUp(ONLY_DREAMS)
    return provider


def at_once() -> int:
    """Returns how many tasks may run together. A local server's queue would be measured as latency."""
    try:
        return 1 if configured_provider().is_local else AT_ONCE
    except NotSetUp:  # the task's job reports it
        return 1


def _moved(trial: Trial, actor: Actor, before: str, after: str, error: str = "") -> bool:
    require(actor, trial.store, Right.MANAGE)
    lock_store(trial.store)
    moved = Trial.objects.filter(pk=trial.pk, state=before).update(state=after, error=error)
    trial.refresh_from_db(fields=["state", "error"])
    return bool(moved)


def _models(model: str, judge: str, *, needs_judge: bool) -> tuple[str, str]:
    provider = trial_provider()
    model = model.strip() or provider.models[ModelRole.ANALYZE][0]
    others = (name for role in reversed(ModelRole) for name in provider.models[role] if name != model)
    judge = (judge.strip() or next(others, model)) if needs_judge else ""
    if judge == model:
        raise DreamdeskError(
            f"Some tasks have no exact checks, and {model} must not judge its own answers. Name another model as the"
            " judge (--judge, or organize_model), or give every task a check."
        )
    for name in filter(None, (model, judge)):
        if len(name) > 200 or not name.isprintable():
            raise DreamdeskError("A model's name has at most 200 characters, on one line.")
        provider.price(name)  # without one, the caps could not hold
    return model, judge


def _last_turn(store: Store, version: int) -> int:
    """Returns the last turn that plain search gets: what had been handed in while the version was the newest."""
    turns = Turn.objects.filter(source__store=store)
    parts = [turns]
    if following := store.versions.filter(number=version + 1).first():
        events = store.audit_events.filter(action__in=("source.new", "source.grown")).order_by("number")
        grown = set(events.filter(at__gte=following.at).values_list("details__source", flat=True))
        lengths = dict(events.filter(at__lt=following.at).values_list("details__source", "details__turns"))
        parts = [turns.filter(source__ingested_at__lt=following.at).exclude(source__in=grown)]
        parts += [turns.filter(source=source, number__lt=lengths[source]) for source in grown & lengths.keys()]
    return max(part.aggregate(last=Max("pk"))["last"] or 0 for part in parts)
