"""The judge that asks a model. A large docket goes in several requests, each with only the statements that it needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from memoryapp.core.enums import Kind
from memoryapp.core.text import shorten, terms
from reviewapp.models import Dream
from reviewapp.spending.caps import Account
from reviewapp.spending.providers import ModelRole
from workers.claims.judge_contract import Case, Docket, Judge, Judgement, Ruling, Standing, Verdict
from workers.llm.asking import Asker, TooMuch
from workers.llm.briefing import json_line
from workers.llm.handoff import Awaiting
from workers.prompts import Prompt
from workers.prompts.organize import ORGANIZE, Rulings

MOST_CASES, MOST_TOPICS, MOST_BYTES = 200, 120, 120_000  # in one request
TOKENS_PER_CASE = 60
SHELVED = (Kind.FACT, Kind.DECISION, Kind.LESSON)  # the other kinds' pages follow from their kind or their task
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
        return min(self.asker.provider.room, MOST_BYTES)

    @cached_property
    def _fullest(self) -> dict[int, int]:
        """For each topic but skills, the one that stands for all of its name: a page, and a new claim's subject."""
        topics = {at: topic for at, topic in enumerate(self.docket.topics) if not topic.is_skill}
        names = {at: (topic.name.casefold(), topic.project) for at, topic in topics.items()}
        fullest = {names[at]: at for at in sorted(topics, key=lambda at: (topics[at].entries, -at))}
        return {at: fullest[name] for at, name in names.items()}

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        """The topics whose name has each word, other than a word of their project's."""
        named = defaultdict(list)
        for at in dict.fromkeys(self._fullest.values()):
            for word in _name_words(self.docket.topics[at].name, self.docket.topics[at].project):
                named[word].append(at)
        return named

    def _doubts_page(self, case: Case) -> bool:
        """Whether a claim's subject has no page yet, and could be another name for a topic."""
        claim = self.docket.statements[case.claim]
        words = _name_words(claim.subject, claim.project) if claim.kind in SHELVED else set()
        near = [self.docket.topics[at] for word in words for at in self._named.get(word, ())]
        near = [topic for topic in near if topic.project == claim.project]
        namesakes = [topic for topic in near if _name_words(topic.name, topic.project) == words]
        return len(namesakes) < len(near) and not any(topic.entries for topic in namesakes)

    def judge(self) -> Judgement:
        replies = self._ask_each(self._groups([c for c in self.docket.cases if c.candidates or self._doubts_page(c)]))
        ruled = {ruling.claim: ruling for reply in replies for ruling in reply.rulings}
        rulings = [
            Ruling(claim, {one.candidate: Verdict(one.verdict) for one in ruled[claim].verdicts}, ruled[claim].topic)
            if claim in ruled
            else Ruling(claim)
            for claim in (case.claim for case in self.docket.cases)
        ]
        merges = [(merge.topic, merge.into) for reply in replies for merge in reply.merges if merge.topic != merge.into]
        return Judgement(rulings, list(dict.fromkeys(merges)))

    def _groups(self, cases: Sequence[Case]) -> Iterator[list[Case]]:
        most_cases = min(MOST_CASES, self.asker.provider.reply_tokens * 3 // 4 // TOKENS_PER_CASE)
        group: list[Case] = []
        sizes: dict[int, int] = {}
        for case in cases:
            own = {at: len(json_line(self._record(at, True)).encode()) for at in (case.claim, *case.candidates)}
            if group and (len(group) >= most_cases or sum((sizes | own).values()) > self.room * 3 // 4):
                yield group
                group, sizes = [], {}
            group.append(case)
            sizes |= own
        if group:
            yield group

    def _ask_each(self, groups: Iterable[Sequence[Case]]) -> list[Rulings]:
        """Issues every request before waiting for any, so that one round of answers settles the batch."""
        replies, waits = [], []
        for cases in groups:
            try:
                replies += self._ask(cases)
            except Awaiting as wait:
                waits.append(wait)
        if waits:
            raise waits[0]
        return replies

    def _ask(self, cases: Sequence[Case]) -> list[Rulings]:
        topics = self._topics(cases)
        listed = (json_line({"claim": case.claim, "candidates": list(case.candidates)}) for case in cases)
        data = "\n".join(["statements:", self._statements(cases), "\ntopics:", *topics.values(), "\ncases:", *listed])
        try:
            replied = self.asker.ask(
                ModelRole.ORGANIZE,
                self.prompt,
                data,
                can_split=len(cases) > 1,
                objection=lambda reply: _invented(reply, cases, topics),
            )
        except TooMuch:
            return self._ask_each((cases[: len(cases) // 2], cases[len(cases) // 2 :]))
        return [replied.reply]

    def _statements(self, cases: Sequence[Case]) -> str:
        compared = {index for case in cases if case.candidates for index in (case.claim, *case.candidates)}
        shown = sorted(compared | {case.claim for case in cases})
        return "\n".join(json_line(self._record(at, at in compared)) for at in shown)

    def _topics(self, cases: Sequence[Case]) -> dict[int, str]:
        """The topics to offer: those that the statements are on, then those that they name, then the largest."""
        statements = [self.docket.statements[at] for case in cases for at in (case.claim, *case.candidates)]
        if not any(self.docket.statements[case.claim].kind in SHELVED for case in cases):
            return {}
        used = {self._fullest[statement.topic] for statement in statements if statement.topic in self._fullest}
        words = {term for statement in statements for term in terms(f"{statement.subject} {statement.text}")}
        projects = {statement.project for statement in statements} | {""}
        offered = ((at, topic) for at, topic in enumerate(self.docket.topics) if self._fullest.get(at) == at)
        ranked = sorted(
            ((at, topic) for at, topic in offered if at in used or topic.project in projects),
            key=lambda pair: (pair[0] not in used, words.isdisjoint(terms(pair[1].name)), -pair[1].entries),
        )
        lines, room = {}, self.room // 5
        for at, topic in ranked[:MOST_TOPICS]:
            line = json_line({"topic": at, **_filled(name=topic.name, project=topic.project, entries=topic.entries)})
            if (room := room - len(line.encode())) >= 0:
                lines[at] = line
        return dict(sorted(lines.items()))

    def _record(self, index: int, is_compared: bool) -> dict[str, Any]:
        statement = self.docket.statements[index]
        record = {"id": index, "kind": statement.kind}
        record |= _filled(project=statement.project, subject=statement.subject, text=statement.text)
        if not is_compared:  # it only needs a page
            return record
        hints = statement.hints
        return record | _filled(
            standing="" if statement.standing == Standing.NEW else statement.standing,
            person=statement.person,
            attribute=statement.attribute,
            date=statement.observed_at.date().isoformat(),
            rests_on=statement.trust.name.lower(),
            stance="tentative" if hints.is_tentative else "changed" if hints.is_update else "",
            replaces=hints.replaces,
            context=shorten(statement.context, LONGEST_CONTEXT),
        )


def _filled(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


def _name_words(name: str, project: str) -> set[str]:
    return set(terms(name)) - set(terms(project))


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
