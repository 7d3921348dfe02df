"""How each store stands in the morning: its queue, and what its last night did. For the inbox and the digest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count, Max, Q
from django.utils import timezone

from memoryapp.accounts.schedule import next_night
from memoryapp.core.text import count
from memoryapp.models import AuditEvent, Store
from reviewapp.changes.operations import Op, Risk
from reviewapp.dreams.handoff import waiting_stores
from reviewapp.dreams.pauses import paused_stores
from reviewapp.models import Change, Dream, Night, Reading
from reviewapp.models.dreams import WAITS_FROM
from reviewapp.models.policy import Policy

DAY = timedelta(days=1)
GRACE = timedelta(hours=1)  # before a night that has not begun counts as missed
AWAITING = "A dream waits for answers, which the operator gives with `dreamdesk prompts` and `dreamdesk answer`."
BY_POLICY = Q(state=Change.State.APPROVED, decided_by="policy")


@dataclass(frozen=True)
class Tally:
    """Counts of one dream's changes."""

    proposed: int = 0
    claims: int = 0  # without summaries and upkeep
    by_policy: int = 0
    by_policy_lately: int = 0  # in the last day


@dataclass
class Morning:
    store: Store
    old_days: int
    pending: int = 0
    risky: int = 0  # the quarantined among them
    quarantined: int = 0
    conflicts: int = 0
    old: int = 0
    oldest_days: int = 0
    by_policy: int = 0  # approved in the last day
    night_by_policy: int = 0  # approved of the last night's changes
    others_by_policy: int = 0  # approved in the last day, of other dreams' changes
    night: str = "No dream has run on the schedule yet."
    dream: Dream | None = None  # the last night's
    awaits_answers: bool = False
    alerts: list[str] = field(default_factory=list)  # stock sentences and counts, never anyone's words

    @property
    def high(self) -> int:
        return self.risky - self.quarantined

    @property
    def routine(self) -> int:
        return self.pending - self.risky

    @property
    def automatic(self) -> str:
        """What the policy approved."""
        told = [f"The policy approved {self.night_by_policy} of the night's changes."] if self.night_by_policy else []
        if self.others_by_policy:
            others = count(self.others_by_policy, "change") + " of other dreams" * bool(self.dream)
            told.append(f"In the last day {'it also' if told else 'the policy'} approved {others}.")
        return " ".join(told)

    @property
    def ageing(self) -> str:
        if not self.old:
            return ""
        waited = f"{count(self.old, 'change')} {'has' if self.old == 1 else 'have'} waited"
        return f"{waited} over {count(self.old_days, 'day')}, the oldest for {count(self.oldest_days, 'day')}."


def mornings(stores: Sequence[Store]) -> list[Morning]:
    """In the same few queries, however many stores there are."""
    found = queues(stores)
    _tell_of_nights({morning.store.pk: morning for morning in found}, timezone.now())
    waiting = set(waiting_stores().filter(pk__in=[store.pk for store in stores]).values_list("pk", flat=True))
    paused = set(paused_stores().filter(pk__in=[store.pk for store in stores]).values_list("pk", flat=True))
    for morning in found:
        if morning.store.pk in paused:
            is_the_nights = morning.dream and morning.dream.state == Dream.State.RUNNING
            morning.night = "" if is_the_nights else morning.night
            morning.alerts.append("A dream is paused at a cap or a usage limit, and goes on next night.")
        morning.awaits_answers = morning.store.pk in waiting
        if morning.awaits_answers:
            is_the_nights = morning.dream and morning.dream.state == Dream.State.RUNNING
            morning.night = AWAITING if is_the_nights else f"{morning.night} {AWAITING}".lstrip()
    return found


def queues(stores: Sequence[Store]) -> list[Morning]:
    """Without a word of the night."""
    now = timezone.now()
    old_days = dict(Policy.objects.filter(store__in=stores).values_list("store", "old_days"))
    found = {store.pk: Morning(store, old_days.get(store.pk, Policy().old_days)) for store in stores}
    changes = Change.objects.filter(store__in=stores)
    waiting = changes.filter(state=Change.State.PENDING).values_list("store", "risk", "op", WAITS_FROM)
    for store_id, risk, op, since, number in waiting.annotate(Count("pk")):
        morning = found[store_id]
        morning.pending += number
        morning.risky += number * (risk != Risk.LOW)
        morning.quarantined += number * (risk == Risk.QUARANTINED)
        morning.conflicts += number * (op == Op.CONFLICT)
        morning.old += number * (since < now - morning.old_days * DAY)
        morning.oldest_days = max(morning.oldest_days, (now - since).days)
    automatic = changes.filter(BY_POLICY, decided_at__gt=now - DAY)
    for store_id, number in automatic.values_list("store").annotate(Count("pk")):
        found[store_id].by_policy = number
    return list(found.values())


def _tell_of_nights(found: dict[int, Morning], now: datetime) -> None:
    last_ids = Night.objects.filter(store__in=found).values("store").annotate(last=Max("pk")).values("last")
    nights = {night.store_id: night for night in Night.objects.filter(pk__in=last_ids).select_related("dream")}
    earlier = Night.objects.filter(store__in=found).exclude(pk__in=last_ids)
    before = dict(earlier.values_list("store").annotate(Max("at")))
    rescheduled = AuditEvent.objects.filter(store__in=found, action="schedule.set").values_list("store")
    for store_id, at in rescheduled.annotate(Max("at")):  # no night was owed at the new time before it was set
        before[store_id] = max(at, before.get(store_id, at))
    dreams = [night.dream_id for night in nights.values() if night.dream_id]
    readings: dict[int | None, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    by_state = Reading.objects.filter(dream__in=dreams).values_list("dream", "state")
    for dream_id, state, number in by_state.annotate(Count("pk")):
        readings[dream_id][state] = number
    counted = (
        Change.objects.filter(dream__in=dreams)
        .values_list("dream")
        .annotate(
            proposed=Count("pk"),
            claims=Count("pk", filter=Q(cause=Change.Cause.CLAIM) & ~Q(op=Op.RECORD)),
            by_policy=Count("pk", filter=BY_POLICY),
            by_policy_lately=Count("pk", filter=BY_POLICY & Q(decided_at__gt=now - DAY)),
        )
    )
    tallies: dict[int | None, Tally] = {dream_id: Tally(*numbers) for dream_id, *numbers in counted}

    for store_id, morning in found.items():
        night, store = nights.get(store_id), morning.store
        if store.next_night_at < now - GRACE:
            morning.alerts.append("A night was missed, and is still owed. Is Dreamdesk’s worker running?")
        elif night and (missed := _missed(store, before.get(store_id, store.created_at), night.at)):
            morning.alerts.append(f"{count(missed, 'night')} did not run on time, and the last one made up for that.")
        tally = tallies.get(night.dream_id if night else None, Tally())
        morning.night_by_policy, morning.others_by_policy = tally.by_policy, morning.by_policy - tally.by_policy_lately
        if night:
            morning.dream = night.dream
            _tell_of_night(morning, night, readings[night.dream_id], tally)


def _missed(store: Store, since: datetime, ran_at: datetime) -> int:
    missed = 0
    while (since := next_night(store.dream_time, store.tzinfo, since)) < ran_at - GRACE:
        missed += 1
    return missed


def _tell_of_night(morning: Morning, night: Night, readings: dict[str, int], tally: Tally) -> None:
    dream, read = night.dream, count(readings[Reading.State.READ], "source")
    if night.outcome == Night.Outcome.FAILED or (dream and dream.state == Dream.State.FAILED):
        morning.night = ""
        morning.alerts.append("The last night failed, and its sources stay unread.")
        return
    if night.outcome == Night.Outcome.WAITED:
        morning.night = "The last night had too few new turns to dream about, so they wait for the next."
    elif dream is None:
        morning.night = "The last night was empty: nothing new had been handed in."
    elif dream.state == Dream.State.RUNNING:
        morning.night = f"The night's dream is still running, and has read {read}."
    elif tally.claims:
        morning.night = f"The last night read {read} and proposed {count(tally.proposed, 'change')}."
    elif tally.proposed:
        rest = f"It proposed {count(tally.proposed, 'change')}, for summaries or upkeep."
        morning.night = f"The last night read {read} and kept nothing new. {rest}"
    else:
        morning.night = f"The last night read {read} and kept nothing."
    for state, what in ((Reading.State.FAILED, "could not be analyzed"), (Reading.State.SKIPPED, "had to be skipped")):
        if readings[state]:
            morning.alerts.append(f"{count(readings[state], 'source')} {what}.")
    if unread := [problem for problem in night.problems if not problem.get("is_remark")]:
        morning.alerts.append(f"{count(len(unread), 'watched file')} could not be read.")
