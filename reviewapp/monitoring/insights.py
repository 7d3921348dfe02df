"""How a store's memory grows, is reviewed and is used. Each figure takes the same few queries at any size."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, Func, IntegerField, Max, Min, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from memoryapp.access.permissions import policy_of
from memoryapp.core.enums import CURRENT, Kind
from memoryapp.models import EntryRevision, RecalledEntry, Store
from memoryapp.privacy.blocklist import masker
from memoryapp.rows.revisions import current_claims
from reviewapp.models import Change
from reviewapp.models.dreams import WAITS_FROM

CHARACTERS_PER_TOKEN = 4  # an estimate: which model reads them is not known
AGES = (0, 1, 3, 7, 14, 28)  # days
MOST_QUESTIONS = 10
UPKEEP = "upkeep"  # in place of a kind, for the changes that bring no claim
FOUND_NOTHING = Q(results=0, characters=0)  # a page with no entry on it, such as the index, is still something


class Step(Func):
    """The place of the last start that a time has reached, or -1.

    It halves the starts, since TruncDate calls Python for each row on SQLite, and a list of Whens is slow to build.
    """

    output_field = IntegerField()

    def __init__(self, field: str, starts: Sequence[datetime]) -> None:
        super().__init__(field)
        self.starts = starts

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, list[Any]]:
        column, _ = compiler.compile(self.get_source_expressions()[0])
        values = []

        def among(first: int, last: int) -> str:
            if first == last:
                return str(first)
            middle = (first + last + 1) // 2
            values.append(connection.ops.adapt_datetimefield_value(self.starts[middle]))
            return f"CASE WHEN {column} >= %s THEN {among(middle, last)} ELSE {among(first, middle - 1)} END"

        return among(-1, len(self.starts) - 1), values


@dataclass(frozen=True)
class Period:
    """So many steps of so many days, in the store's own time. The last ends with today."""

    store: Store
    steps: int = 30
    days: int = 1

    @cached_property
    def first_days(self) -> list[date]:
        tomorrow = timezone.localdate(timezone=self.store.tzinfo) + timedelta(days=1)
        return [tomorrow - timedelta(days=self.days * back) for back in range(self.steps, 0, -1)]

    @cached_property
    def starts(self) -> list[datetime]:
        return [datetime.combine(day, time.min, self.store.tzinfo) for day in self.first_days]

    def step_of(self, field: str) -> Step:
        """Returns an expression for a time's step: from 0, and -1 before the period."""
        return Step(field, self.starts)


class Growth(NamedTuple):
    entries: list[int]  # current at each step's end
    summaries: list[int]
    before: int  # entries, when the period began


@dataclass
class Rate:
    approved: int = 0  # as proposed
    edited: int = 0
    rejected: int = 0

    @property
    def decided(self) -> int:
        return self.approved + self.edited + self.rejected


class Approvals(NamedTuple):
    by_kind: dict[str, Rate]
    by_analyzer: dict[str, Rate]
    by_policy: int


class Queue(NamedTuple):
    by_risk: dict[str, list[int]]  # each in step with AGES
    oldest: datetime | None


class Use(NamedTuple):
    found: list[int]
    missed: list[int]
    tokens: list[int]


class Nights(NamedTuple):
    dollars: list[float]
    tokens: list[int]


class Miss(NamedTuple):
    question: str
    times: int
    at: datetime  # the last time
    recall: int  # and its id


def growth(period: Period) -> Growth:
    store = period.store
    newest = dict(store.versions.values_list(period.step_of("at")).annotate(Max("number")))
    ends = list(accumulate((newest.get(step, 0) for step in range(-1, period.steps)), max))
    moves = {is_summary: [0] * (len(ends) + 1) for is_summary in (False, True)}
    revisions = EntryRevision.objects.filter(store=store, status__in=CURRENT)
    for kind, first, end, number in revisions.values_list("kind", "valid_from", "valid_to").annotate(Count("pk")):
        moves[kind == Kind.SESSION][bisect_left(ends, first)] += number
        moves[kind == Kind.SESSION][bisect_left(ends, end) if end else -1] -= number
    entries, summaries = (list(accumulate(steps[:-1])) for steps in moves.values())
    return Growth(entries[1:], summaries[1:], entries[0])


def approvals(period: Period) -> Approvals:
    """Counts people's decisions, since a policy never rejects. An analyzer answers for claims, not for upkeep."""
    store, states = period.store, (Change.State.APPROVED, Change.State.REJECTED)
    rows = store.changes.filter(state__in=states, decided_at__gte=period.starts[0]).annotate(
        is_edited=~Q(edited_text=""), is_by_policy=Q(decided_by=policy_of(store).name)
    )
    by_kind: dict[str, Rate] = defaultdict(Rate)
    by_analyzer: dict[str, Rate] = defaultdict(Rate)
    by_policy = 0
    groups = rows.values_list("kind", "cause", "dream__analyzer", "state", "is_edited", "is_by_policy")
    for kind, cause, analyzer, state, is_edited, is_by_policy, number in groups.annotate(Count("pk")):
        if is_by_policy:
            by_policy += number
            continue
        for rate in (by_kind[kind], by_analyzer[analyzer]) if cause == Change.Cause.CLAIM else (by_kind[UPKEEP],):
            if state == Change.State.REJECTED:
                rate.rejected += number
            elif is_edited:
                rate.edited += number
            else:
                rate.approved += number
    return Approvals(_largest_first(by_kind), _largest_first(by_analyzer), by_policy)


def queue_ages(store: Store) -> Queue:
    now = timezone.now()
    pending = store.changes.filter(state=Change.State.PENDING).alias(since=WAITS_FROM)
    step = Step("since", [now - timedelta(days=days) for days in reversed(AGES[1:])])
    groups = list(pending.values_list("risk", step).annotate(Count("pk"), oldest=Min(F("since"))))
    by_risk: dict[str, list[int]] = defaultdict(lambda: [0] * len(AGES))
    for risk, at, number, _ in groups:
        by_risk[risk][len(AGES) - 2 - at] = number
    return Queue(by_risk, min((oldest for *_, oldest in groups), default=None))


def never_recalled(store: Store) -> QuerySet[EntryRevision]:
    """Selects the entries that were never served, the longest in memory first."""
    return current_claims(store).filter(~_is_recalled())


def recalled_by_kind(store: Store) -> dict[str, Counter[bool]]:
    """Counts the current entries that have ever been served, and those that have not."""
    kinds: dict[str, Counter[bool]] = defaultdict(Counter)
    for kind, is_recalled, number in (
        current_claims(store).order_by().values_list("kind", _is_recalled()).annotate(Count("pk"))
    ):
        kinds[kind][is_recalled] = number
    return dict(sorted(kinds.items(), key=lambda pair: (-pair[1].total(), pair[0])))


def use(period: Period) -> Use:
    rows = period.store.recalls.filter(at__gte=period.starts[0]).values_list(period.step_of("at"))
    found = Use(*([0] * period.steps for _ in Use._fields))
    counted = rows.annotate(Count("pk"), missed=Count("pk", filter=FOUND_NOTHING), size=Sum("characters"))
    for step, number, missed, size in counted:
        found.found[step], found.missed[step] = number - missed, missed
        found.tokens[step] = round(size / CHARACTERS_PER_TOKEN)
    return found


def misses(period: Period) -> list[Miss]:
    """Lists the questions that found nothing, the most asked first, if the owner has questions logged."""
    store = period.store
    if not store.logs_questions:
        return []
    rows = store.recalls.filter(FOUND_NOTHING, at__gte=period.starts[0]).exclude(question="").values_list("question")
    asked = rows.annotate(times=Count("pk"), last=Max("at"), newest=Max("pk")).order_by("-times", "-newest")
    mask = masker(store)  # under a legal hold, what was erased is still in its rows
    return [Miss(mask(question), *rest) for question, *rest in asked[:MOST_QUESTIONS]]


def nights(period: Period) -> Nights:
    """Sums what dreams asked of models, by the ledger. Trials are not counted."""
    calls = period.store.model_calls.filter(dream__isnull=False, at__gte=period.starts[0])
    spent = Nights([0.0] * period.steps, [0] * period.steps)
    sums = {"dollars": Sum("cost_usd"), "tokens": Sum("input_tokens") + Sum("output_tokens")}
    for step, dollars, tokens in calls.values_list(period.step_of("at")).annotate(**sums):
        spent.dollars[step], spent.tokens[step] = float(dollars), tokens
    return spent


def _is_recalled() -> Exists:
    return Exists(RecalledEntry.objects.filter(entry=OuterRef("entry")))


def _largest_first(rates: dict[str, Rate]) -> dict[str, Rate]:
    return dict(sorted(rates.items(), key=lambda pair: (-pair[1].decided, pair[0])))
