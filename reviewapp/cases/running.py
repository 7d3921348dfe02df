"""Running cases. It needs no model but the one that search has, and writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memoryapp.core.entry_state import EntryState
from memoryapp.core.patterns import BadPattern
from memoryapp.models import Store
from memoryapp.search.rehearsal import Ask, rehearse
from memoryapp.serving.visibility import LIVE
from reviewapp.cases.patterns import matches
from reviewapp.models.cases import Case


@dataclass
class Outcome:
    case: Case
    results: list[EntryState]
    matched: dict[str, list[EntryState]] = field(default_factory=dict)  # by pattern
    error: str = ""

    @property
    def missing(self) -> list[str]:
        return [] if self.error else [pattern for pattern in self.case.expect if not self.matched[pattern]]

    @property
    def unwanted(self) -> list[str]:
        return [] if self.error else [pattern for pattern in self.case.forbid if self.matched[pattern]]

    @property
    def passed(self) -> bool:
        return not (self.error or self.missing or self.unwanted)


def run_cases(store: Store, cases: Sequence[Case]) -> list[Outcome]:
    if not cases:
        return []
    ask = rehearse(store, LIVE)
    return [run_case(ask, case) for case in cases]


def run_case(ask: Ask, case: Case) -> Outcome:
    results = ask(case.question, case.project)
    try:
        matched = {pattern: [hit for hit in results if says(hit, pattern)] for pattern in (*case.expect, *case.forbid)}
    except BadPattern as error:  # one slow pattern must not stop the other cases
        return Outcome(case, results, error=str(error))
    return Outcome(case, results, matched)


def says(entry: EntryState, pattern: str) -> bool:
    return matches(pattern, (entry.text, *entry.episodes))
