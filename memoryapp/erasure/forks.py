"""Takes out of a stored fork the turns that it repeats from a session which goes. The fork keeps its own.

Those turns, with what was drawn from them, are made a source of their own, which is then removed like any other.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime

from memoryapp.core.transcripts import TYPED, UNSAID
from memoryapp.erasure.retention import GAP
from memoryapp.models import Content, Erasure, Evidence, Source, Turn
from memoryapp.privacy.text_registry import tables
from memoryapp.privacy.wording import contents, repeated_quotes
from memoryapp.sources import gaps
from memoryapp.sources.forks import FIRST_TURNS, stored_line, stored_lines


def repeated_turns(source: Source) -> Iterator[tuple[Source, list[int]]]:
    """Yields each stored fork, with the numbers of the turns that it has in common with the source.

    A session that the source merely continues is its original. Where both went on, nothing tells which that is.
    """
    store = source.store
    if not (line := stored_line(source)):
        return
    typed = source.turns.filter(role__in=TYPED, thread="").earliest("number")
    alike = Turn.objects.filter(source__store=store, number__lt=FIRST_TURNS, digest=typed.digest, at=typed.at)
    others = set(alike.exclude(source=source).values_list("source", flat=True))
    related = [pk for pk, theirs in stored_lines(store, others) if theirs == line]
    own = set(source.published_turns().values_list("digest", "at"))
    for fork in Source.objects.published().filter(pk__in=related, is_incognito=False).order_by("pk"):
        if not _spoken(fork) < _spoken(source):
            turns = fork.published_turns().exclude(digest="").values_list("number", "digest", "at")
            yield fork, [number for number, digest, at in turns if (digest, at) in own]


def _spoken(source: Source) -> Counter[str]:
    """Counts the main thread's spoken turns. A fork has neither the subagents' logs nor the same injected text."""
    return Counter(source.published_turns().filter(thread="").exclude(role__in=UNSAID).values_list("digest", flat=True))


def waiting(erasure: Erasure) -> dict[int, list[int]]:
    """Returns the erasure's forks that still have their repeated turns, with the numbers of those."""
    whole = Turn.objects.exclude(digest="")
    return {pk: numbers for pk, numbers in erasure.fork_turns if whole.filter(source=pk, number__in=numbers).exists()}


def split_off(fork: Source, numbers: Collection[int]) -> int:
    """Moves the turns to a new source, and returns its id. They leave a gap, so no later copy brings them back."""
    store, moving = fork.store, fork.turns.filter(number__in=numbers).exclude(digest="")
    turns = list(moving.order_by("number"))
    part = store.sources.create(format=fork.format, title=fork.title, turn_count=len(turns))
    Evidence.objects.filter(pk__in=repeated_quotes({fork.pk: numbers})).update(source=part)
    moving.update(source=part)
    # They keep their places, since evidence goes by a turn's number.
    Turn.objects.bulk_create(
        Turn(source=fork, number=turn.number, role=turn.role, at=turn.at, thread=turn.thread, text=GAP)
        for turn in turns
    )
    digests, until = [turn.digest for turn in turns], max(turn.at for turn in turns)
    if fork.kept_out[: len(digests)] != digests:  # a ledger may have brought them
        fork.kept_out = [*digests, *fork.kept_out]
    fork.title, fork.kept_out_until = "", max(until, fork.kept_out_until or until)
    fork.save(update_fields=["title", *gaps.FIELDS])
    _move_details(fork, part, until)
    for table in tables():
        if table.source and not issubclass(table.model, Content | Evidence | Source | Turn):
            table.clear(table.rows_from(store, [fork.pk]))  # what dreams noted while they read it
    return part.pk


def _move_details(fork: Source, part: Source, until: datetime) -> None:
    """Moves the episodes and overtaken values that may come from those turns. They name only their source."""
    for rows in contents(fork.store):
        for row in rows.filter(evidence__source=part).distinct():
            row.episode_sources = [part.pk if pk == fork.pk else pk for pk in row.episode_sources]
            row.save(update_fields=["episode_sources"])
        for row in rows.exclude(overtaken=[]):
            moved = [
                [*value[:2], part.pk] if value[2:] == [fork.pk] and datetime.fromisoformat(value[1]) <= until else value
                for value in row.overtaken
            ]
            if moved != row.overtaken:
                rows.filter(pk=row.pk).update(overtaken=moved)
