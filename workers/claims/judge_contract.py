"""The contract of a judge, which says how new claims stand to what is known.

It answers in indices and enums only, so it cannot add a fact. Code has the last word: an index that was not shown is
ignored, dates decide which value is the later, and the rules of `organizer` hold whatever the verdict.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from memoryapp.core.enums import Kind, Trust
from workers.claims.claim import Hints


class Standing(StrEnum):
    NEW = "new"
    PENDING = "pending"
    LIVE = "live"
    PAST = "past"  # superseded or expired
    REJECTED = "rejected"


class Verdict(StrEnum):
    SAME = "same"  # one thing, in whatever words or language; for procedures, the same way of doing the same task
    PART = "part"  # the candidate says all that the claim does, and more
    FULLER = "fuller"  # the claim says all that the candidate does, and more
    REPLACES = "replaces"  # two values of one thing, which has changed: only the later holds
    # In doubt whether the later replaces the earlier: both stay, and the reviewer is shown the pair. Only the built-in
    # judge says this, and of one candidate at most.
    MAY_REPLACE = "may_replace"
    CONFLICTS = "conflicts"  # both cannot be true, and nothing shows that there was a change
    RELATED = "related"  # both hold, and whoever needs one should see the other; code gives the link its type
    UNRELATED = "unrelated"


@dataclass(frozen=True)
class Statement:
    standing: Standing
    kind: Kind
    text: str
    observed_at: datetime
    trust: Trust = Trust.PERSON
    project: str = ""
    person: str = ""
    subject: str = ""
    attribute: str = ""
    episodes: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    hints: Hints = field(default_factory=Hints)
    context: str = ""  # its main quote's turn and the one before, shortened, a line each: "role: text"
    topic: int | None = None  # the page that it is on


@dataclass(frozen=True)
class Case:
    claim: int  # indices into the statements, like the candidates
    candidates: tuple[int, ...]  # the likeliest first; may be none, since a claim still needs a page
    likeness: tuple[float, ...] = ()  # each candidate's cosine; empty or NaN where no embedding model can tell


@dataclass(frozen=True)
class Topic:
    """A page that exists, or a subject of the new claims that could name one."""

    name: str
    project: str = ""
    entries: int = 0
    is_skill: bool = False


@dataclass(frozen=True)
class Docket:
    statements: Sequence[Statement]
    cases: Sequence[Case]
    topics: Sequence[Topic] = ()


@dataclass(frozen=True)
class Ruling:
    claim: int
    verdicts: Mapping[int, Verdict] = field(default_factory=dict)  # by candidate; one that is left out is unrelated
    topic: int | None = None  # None leaves the page to code


@dataclass(frozen=True)
class Judgement:
    rulings: Sequence[Ruling]
    merges: Sequence[tuple[int, int]] = ()  # two topics that are one: the first goes into the second


# Called once a batch, outside any transaction. If it raises DreamdeskError, the batch stays unread.
Judge = Callable[[Docket], Judgement]
