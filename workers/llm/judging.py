"""The judge that asks a model. A large docket goes in several requests, each with only the statements that it needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memoryapp.core.text import shorten, terms
from reviewapp.models import Dream
from reviewapp.spending.caps import Account
from reviewapp.spending.providers import LARGEST_CHUNK, ModelRole
from workers.claims.judge_contract import Case, Docket, Judge, Judgement, Ruling, Verdict
from workers.llm.asking import Asker, TooMuch
from workers.llm.briefing import json_line
from workers.prompts import Prompt
from workers.prompts.organize import ORGANIZE, Rulings

MOST_CASES, MOST_TOPICS = 60, 120  # in one request
THINKING_TOKENS, TOKENS_PER_CASE = 4_000, 150
LONGEST_CONTEXT = 600


def judge_for(dream: Dream, before_sending: Callable[[], None]) -> Judge:
    asker = Asker(Account.of(dream), before_sending)
    return lambda docket: _Hearing(asker, ORGANIZE.with_instructions(dream.store.instructions), docket).judge()


@dataclass
class _Hearing:
    asker: Asker
    prompt: Prompt[Rulings]
    docket: Docket

    @property
    def room(self) -> int:
        return min(self.asker.provider.room, LARGEST_CHUNK)

    @cached_property
    def _fullest(self) -> list[int]:
        """For each topic, the one that stands for all of its name: a page, its skill and a new claim's subject."""
        names = [(topic.name.casefold(), topic.project) for topic in self.docket.topics]
        by_size = sorted(range(len(names)), key=lambda at: (self.docket.topics[at].entries, -at))
        fullest = {names[at]: at for at in by_size}
        return [fullest[name] for name in names]

    def judge(self) -> Judgement:
        if len(self.docket.topics) < 2 and not any(case.candidates for case in self.docket.cases):
            return Judgement([Ruling(case.claim) for case in self.docket.cases])
        replies = [reply for cases in self._groups() for reply in self._ask(cases)]
        ruled = {ruling.claim: ruling for reply in replies for ruling in reply.rulings}
        rulings = [
            Ruling(claim, {one.candidate: Verdict(one.verdict) for one in ruled[claim].verdicts}, ruled[claim].topic)
            if claim in ruled
            else Ruling(claim)
            for claim in (case.claim for case in self.docket.cases)
        ]
        merges = [(merge.topic, merge.into) for reply in replies for merge in reply.merges if merge.topic != merge.into]
        return Judgement(rulings, list(dict.fromkeys(merges)))

    def _groups(self) -> Iterator[list[Case]]:
        most_cases = min(MOST_CASES, self.asker.provider.reply_tokens // TOKENS_PER_CASE)
        cases: list[Case] = []
        for case in self.docket.cases:
            size = len(self._statements([*cases, case]).encode())
            if cases and (len(cases) >= most_cases or size > self.room * 3 // 4):
                yield cases
                cases = []
            cases.append(case)
        if cases:
            yield cases

    def _ask(self, cases: Sequence[Case]) -> list[Rulings]:
        topics = self._topics(cases)
        listed = (json_line({"claim": case.claim, "candidates": list(case.candidates)}) for case in cases)
        data = "\n".join(["statements:", self._statements(cases), "\ntopics:", *topics.values(), "\ncases:", *listed])
        try:
            replied = self.asker.ask(
                ModelRole.ORGANIZE,
                self.prompt,
                data,
                reply_tokens=THINKING_TOKENS + TOKENS_PER_CASE * len(cases),
                can_split=len(cases) > 1,
                objection=lambda reply: _invented(reply, cases, topics),
            )
        except TooMuch:
            return self._ask(cases[: len(cases) // 2]) + self._ask(cases[len(cases) // 2 :])
        return [replied.reply]

    def _statements(self, cases: Sequence[Case]) -> str:
        compared = {index for case in cases if case.candidates for index in (case.claim, *case.candidates)}
        shown = sorted(compared | {case.claim for case in cases})
        return "\n".join(json_line(self._record(at, at in compared)) for at in shown)

    def _topics(self, cases: Sequence[Case]) -> dict[int, str]:
        """The topics to offer: those that the statements are on, then those that they name, then the largest."""
        statements = [self.docket.statements[at] for case in cases for at in (case.claim, *case.candidates)]
        used = {self._fullest[statement.topic] for statement in statements if statement.topic is not None}
        words = {term for statement in statements for term in terms(f"{statement.subject} {statement.text}")}
        projects = {statement.project for statement in statements} | {""}
        offered = ((at, topic) for at, topic in enumerate(self.docket.topics) if self._fullest[at] == at)
        ranked = sorted(
            ((at, topic) for at, topic in offered if at in used or topic.project in projects),
            key=lambda pair: (pair[0] not in used, words.isdisjoint(terms(pair[1].name)), -pair[1].entries),
        )
        lines, room = {}, self.room // 5
        for at, topic in ranked[:MOST_TOPICS]:
            line = json_line({"topic": at, "name": topic.name, "project": topic.project, "entries": topic.entries})
            if (room := room - len(line.encode())) >= 0:
                lines[at] = line
        return dict(sorted(lines.items()))

    def _record(self, index: int, is_compared: bool) -> dict[str, Any]:
        statement = self.docket.statements[index]
        record = {"id": index, "kind": statement.kind, "project": statement.project}
        record |= {"subject": statement.subject, "text": statement.text}
        if not is_compared:  # it only needs a page
            return record
        hints = statement.hints
        return record | {
            "standing": statement.standing,
            "person": statement.person,
            "attribute": statement.attribute,
            "date": statement.observed_at.date().isoformat(),
            "rests_on": statement.trust.name.lower(),
            "stance": "tentative" if hints.is_tentative else "changed" if hints.is_update else "",
            "replaces": hints.replaces,
            "topic": None if statement.topic is None else self._fullest[statement.topic],
            "context": shorten(statement.context, LONGEST_CONTEXT),
        }


def _invented(reply: Rulings, cases: Sequence[Case], topics: dict[int, str]) -> str:
    """Names an id in the reply that the request did not hold, which shows that no other can be trusted."""
    claims = {case.claim for case in cases}
    statements = claims | {candidate for case in cases for candidate in case.candidates}
    for ruling in reply.rulings:
        if ruling.claim not in claims:
            return f"it invents a case, {ruling.claim}"
        if unknown := [given.candidate for given in ruling.verdicts if given.candidate not in statements]:
            return f"it invents a statement, {unknown[0]}"
    named = [ruling.topic for ruling in reply.rulings]
    named += [at for merge in reply.merges for at in (merge.topic, merge.into)]
    unlisted = [at for at in named if at is not None and at not in topics]
    return f"it invents a topic, {unlisted[0]}" if unlisted else ""
