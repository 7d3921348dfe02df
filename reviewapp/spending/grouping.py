"""Which sources a model reads together, and how many bytes of them. A dream and its estimate share this plan."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import Count, F, Func, IntegerField, Q, QuerySet, Sum

from memoryapp.access.persons import Person
from memoryapp.core import transcripts
from memoryapp.core.transcripts import TYPED, UNSAID, Role
from memoryapp.models import Membership, Source, Store, Turn
from reviewapp.models import Reading
from reviewapp.spending.providers import VERBATIM_FORMATS, Provider

WRITTEN = (*TYPED, Role.DOCUMENT)  # people's own words, which are always sent whole
EVERYTHING = "everything"
BOOKED: dict[str, int | Decimal] = {
    "input_tokens": 1,
    "output_tokens": 1,
    "cost_usd": Decimal("0.000001"),
}  # in these units

# In bytes.
TURN_HEADER, SESSION_HEADER = 40, 160
CONTEXT = 300  # of the agent's turn before a typed one
MOST_WORK, WORK_SHARE = 6_000, 30  # a session's tool work gets a thirtieth of its size, up to this
SMALL = 32_000  # so little is sent whole, since choosing would save next to nothing
KNOWN_BYTES, EARLIER_BYTES = 24_000, 8_000  # of memory, and of other sessions' typed turns, in one request
MOST_LOADED = 40_000_000  # a job holds its group in memory
MOST_SESSIONS, TOKENS_PER_SESSION = 24, 500  # of the reply, for a summary and a claim or two


class Bytes(Func):
    function = "OCTET_LENGTH"
    output_field = IntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra_context: Any) -> Any:
        return self.as_sql(compiler, connection, template="LENGTH(CAST(%(expressions)s AS BLOB))")


@dataclass(frozen=True)
class Size:
    """A source's unread turns."""

    written: int  # bytes
    written_turns: int
    other: int
    other_turns: int
    source: int = 0
    circle: Hashable = ()  # only sources with the same one are read together

    @property
    def work(self) -> int:
        """The bytes of the agent's turns and tool work that it may have sent."""
        whole = self.other + self.other_turns * TURN_HEADER
        if settings.CONFIG.model_reads == EVERYTHING:
            return whole
        context = (self.written_turns + 1) * (CONTEXT + TURN_HEADER)
        return min(whole, context + min(self.other // WORK_SHARE, MOST_WORK))

    @property
    def sent(self) -> int:
        return SESSION_HEADER + self.written + self.written_turns * TURN_HEADER + self.work


def room_for(group: Sequence[Size]) -> int:
    """Returns the most bytes that are sent of sources which are read together."""
    return max(sum(size.sent for size in group), SMALL)


def bytes_to_send(group: Sequence[Size]) -> int:
    turns = sum(size.written_turns + size.other_turns for size in group)
    whole = sum(SESSION_HEADER + size.written + size.other for size in group) + turns * TURN_HEADER
    return min(room_for(group), whole)


def grouped(sizes: Iterable[Size], provider: Provider) -> list[list[Size]]:
    """Groups sources, which come oldest first, so that each group fills about one request. The newest group is first.

    Filling from the oldest keeps the groups as they were when more sessions arrive, and so their saved replies good.
    """
    most_sessions = max(min(MOST_SESSIONS, provider.reply_tokens // TOKENS_PER_SESSION), 1)
    groups: list[list[Size]] = []
    filling: dict[Hashable, list[Size]] = {}
    ages = {}
    for age, size in enumerate(sizes):
        ages[size.source] = age
        together = [*filling.get(size.circle, ()), size]
        fits = sum(part.sent for part in together) <= provider.chunk_bytes and len(together) <= most_sessions
        if len(together) > 1 and fits and sum(part.other for part in together) <= MOST_LOADED:
            filling[size.circle].append(size)
        else:
            filling[size.circle] = [size]
            groups.append(filling[size.circle])
    return sorted(groups, key=lambda group: -ages[group[-1].source])


def size_of(turns: Iterable[tuple[int, transcripts.Turn]]) -> Size:
    """Measures numbered turns as `sizes_of` does stored ones."""
    sizes = [(turn.role in WRITTEN, len(turn.text.encode())) for _, turn in turns if turn.role not in UNSAID]
    written, other = ([size for is_written, size in sizes if is_written == wanted] for wanted in (True, False))
    return Size(sum(written), len(written), sum(other), len(other))


def sizes_of(sources: QuerySet[Source], *, again: bool = False) -> Iterator[Size]:
    """Measures the sources of one store that a model would read, oldest first."""
    sources = sources.exclude(format__in=VERBATIM_FORMATS)
    first = sources.select_related("store").first()
    if first is None:
        return
    turns = Turn.objects.filter(
        source__in=sources, number__gte=0 if again else F("source__turns_read"), number__lt=F("source__turn_count")
    )
    is_written = Q(role__in=WRITTEN)
    sums = (
        turns.exclude(role__in=UNSAID)
        .values_list("source")
        .annotate(
            written=Sum(Bytes("text"), filter=is_written, default=0),
            written_turns=Count("pk", filter=is_written),
            other=Sum(Bytes("text"), filter=~is_written, default=0),
            other_turns=Count("pk", filter=~is_written),
        )
    )
    measured = {row[0]: row[1:] for row in sums}
    oldest_first = sources.order_by(F("started_at").asc(nulls_last=True), "external_id", "pk")
    for source, circle in circles(first.store, oldest_first).items():
        written, written_turns, other, other_turns = measured.get(source, (0, 0, 0, 0))
        yield Size(written, written_turns, other, other_turns, source, circle)


def circles(store: Store, sources: QuerySet[Source]) -> dict[int, Hashable]:
    """Gives one value to the sources of one project that the same people may read.

    A model can carry words from one session of a request to another's summary, so private ones never share a request.
    """
    members = list(store.memberships.exclude(role=Membership.Role.OWNER).select_related("user"))
    readers = defaultdict(set)
    for member in members:
        for source in Person(store, member.user).sources().values_list("pk", flat=True):
            readers[source].add(member.user_id)
    return {
        source: (project.casefold(), frozenset(readers[source]), token if members else None)
        for source, project, token in sources.values_list("pk", "project", "token")
    }


def read_by_others(source: Source, among: QuerySet[Source]) -> list[int]:
    """Returns those that a member who may read this source may not."""
    members = source.store.memberships.exclude(role=Membership.Role.OWNER).select_related("user")
    theirs = (Person(source.store, member.user).sources() for member in members)
    apart = (among.exclude(pk__in=own.values("pk")) for own in theirs if own.filter(pk=source.pk).exists())
    return sorted({pk for sources in apart for pk in sources.values_list("pk", flat=True)})


def share_costs(group: QuerySet[Reading]) -> None:
    """Divides a group's tokens and cost, which were booked to its first source, by what was sent of each."""
    readings = list(group.only("sent_bytes", *BOOKED).order_by("pk"))
    sent = sum(reading.sent_bytes for reading in readings)
    for name, unit in BOOKED.items() if sent else ():
        total = sum(getattr(reading, name) for reading in readings)
        shares = [total * reading.sent_bytes // (sent * unit) * unit for reading in readings]
        shares[0] += total - sum(shares)
        for reading, share in zip(readings, shares, strict=True):
            setattr(reading, name, share)
    Reading.objects.bulk_update(readings, list(BOOKED))
