"""Questions that someone keeps asking."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import Kind, Trust
from memoryapp.core.transcripts import Role
from workers.claims.claim import Hints
from workers.judge.wording import Wording
from workers.organizer.history import History, Said

FEWEST_SESSIONS = 3
LONGEST_TURN = 400
ALIKE = 0.7
MOST_RIVALS = 30
QUESTION = re.compile(
    r"(?:^|(?<=[.!?。！？]\s)|(?<=[。！？]))"
    r"((?:what|which|where|when|who|how|vad|vilk|var|när|vem|hur)[^.!?\n]{8,160}(?:\?|$)"
    r"|[^.!?。！？\n]{0,30}(?:什么|怎么|怎样|哪|多少|谁|几)[^.!?。！？\n]{0,30}(?:[?？]|$))",
    re.IGNORECASE,
)
# These are about the task at hand, whose answer is another each time.
OF_THE_MOMENT = re.compile(
    r"\b(?:this|that|these|those|it|they|here|you|next|left|else|about|think|wrong|happen\w*|going|det|den|här|du)\b|这|那|你",
    re.IGNORECASE,
)


def recurring_questions(history: History) -> Iterator[tuple[EntryState, Hints]]:
    return ((claim, Hints()) for claim in recurring(history.turns(Role.HUMAN, LONGEST_TURN)))


def recurring(turns: Iterable[Said]) -> Iterator[EntryState]:
    """A claim for each question that one person asked in several sessions, on more than one day."""
    groups: list[tuple[frozenset[str], dict[int, tuple[Said, Citation]]]] = []
    by_word: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for said in sorted(turns, key=lambda said: (said.at, said.turn, said.text)):
        for found in QUESTION.finditer(said.text):
            words = Wording(found[1]).stems
            if len(words) < 2 or OF_THE_MOMENT.search(found[1]):
                continue
            postings = [by_word[said.person, said.project, word] for word in words]
            rivals = sorted({number for posting in postings for number in posting[-MOST_RIVALS:]})
            number = next((n for n in rivals if len(words & groups[n][0]) >= ALIKE * len(words | groups[n][0])), None)
            if number is None:
                number = len(groups)
                groups.append((words, {}))
                for posting in postings:
                    posting.append(number)
            cited = said.citing(*found.span(1))
            groups[number][1].setdefault(said.source, (said, cited))
    for _, asked in groups:
        (first, wording), (last, _) = next(iter(asked.values())), next(reversed(asked.values()))
        if len(asked) >= FEWEST_SESSIONS and first.at.date() != last.at.date():
            yield EntryState(
                id=0,
                kind=Kind.QUESTION_PATTERN,
                text=f"{first.person or 'The user'} keeps asking: {' '.join(wording.quote.split())}",
                page="",
                observed_at=last.at,
                trust=Trust.PERSON,
                evidence=tuple(sorted(cited for _, cited in asked.values())),
                project=first.project,
                person=first.person,
            )
