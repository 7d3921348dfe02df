"""Stored turns that their session has since taken back. They stay for the record, and nothing is learned from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.db.jobs import lock_store
from memoryapp.models import Evidence, Source, Store, Turn
from memoryapp.privacy.closures import quarantine
from memoryapp.search import invalidation

REWINDABLE = {"chatgpt", "claude-ai", "claude-code", "codex"}
SNAPSHOTS = {"chatgpt", "claude-ai"}  # an export may leave an abandoned branch out altogether
REASON = "It rests on turns that were later rewound in their session."


class Row(NamedTuple):
    pk: int
    digest: str
    at: datetime
    role: str


@dataclass
class Rewind:
    """What one copy of a session says of its stored turns."""

    taken_back: list[int] = field(default_factory=list)  # the ids of those to mark
    restored: dict[int, int] = field(default_factory=dict)  # by id, the index in this copy of one that stands again
    void: Counter[str] = field(default_factory=Counter)  # digests of rewound turns; the same words said again are news
    outdated: Counter[str] = field(default_factory=Counter)  # of an older export's branch, which was left since


def compare(source: Source, transcript: Transcript, digests: Sequence[str], rewound_digests: Sequence[str]) -> Rewind:
    if transcript.format not in REWINDABLE or not source.turn_count:
        return Rewind()
    rows = [Row(*row) for row in source.turns.order_by("number").values_list(*Row._fields)]
    if not (transcript.rewound or transcript.format in SNAPSHOTS or any(row.role == Role.REWOUND for row in rows)):
        return Rewind()
    unmatched: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        unmatched[row.digest].append(row)

    def match(digest: str, at: datetime | None) -> Row | None:
        alike = unmatched[digest]
        place = next((place for place, row in enumerate(alike) if at in (None, row.at)), None)
        return None if place is None else alike.pop(place)

    live = [match(digest, turn.at) for digest, turn in zip(digests, transcript.turns, strict=True)]
    standing = {row: index for index, row in enumerate(live) if row}
    rewound = (match(digest, turn.at) for digest, turn in zip(rewound_digests, transcript.rewound, strict=True))
    gone = {row for row in rewound if row}
    outdated: list[str] = []
    if transcript.format in SNAPSHOTS:
        # Where the two part ways, the branch that was written later stands.
        theirs = list(takewhile(lambda row: row not in standing, reversed(rows)))
        ours = range(max(standing.values(), default=-1) + 1, len(digests))
        newest = max(filter(None, (transcript.turns[index].at for index in ours)), default=None)
        if newest and all(row.at < newest for row in theirs):
            is_only_redated = {row.digest for row in theirs} <= set(digests)
            gone.update(() if is_only_redated else theirs)
        elif newest and not gone and all(row.at > newest for row in theirs):
            outdated = [digests[index] for index in ours]

    rewind = Rewind([row.pk for row in gone if row.role != Role.REWOUND], outdated=Counter(outdated))
    rewind.void.update(row.digest for row in rows if row in gone or (row.role == Role.REWOUND and row not in standing))
    if rewind.taken_back:  # or else this is only an older copy
        rewind.restored = {row.pk: index for row, index in standing.items() if row.role == Role.REWOUND}
    return rewind


def apply(source: Source, rewind: Rewind, roles: Sequence[Role]) -> None:
    """Marks the turns, within a transaction. `roles` are those under which this copy's turns are stored."""
    lock_store(source.store)  # a dream may be publishing
    turns = [Turn(pk=pk, role=Role.REWOUND) for pk in rewind.taken_back]
    turns += [Turn(pk=pk, role=roles[index]) for pk, index in rewind.restored.items()]
    Turn.objects.bulk_update(turns, ["role"], batch_size=500)
    invalidation.drop_turns(source.store, [turn.pk for turn in turns])
    quarantine_changes(source.store)


def quarantine_changes(store: Store) -> None:
    """Holds back each pending change that quotes a rewound turn."""
    rewound = Turn.objects.filter(source=OuterRef("source"), number=OuterRef("turn"), role=Role.REWOUND)
    quoting = Evidence.objects.filter(Exists(rewound), changes=OuterRef("pk"))
    quarantine(store.changes.filter(Exists(quoting)), REASON)
