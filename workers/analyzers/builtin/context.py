"""Makes a remark stand alone, by the question that it answered or the thing that was being worked on."""

import re
from bisect import bisect_left
from dataclasses import replace

from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Transcript
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.changes import is_update
from workers.analyzers.builtin.corrections import corrected
from workers.analyzers.builtin.runs import Run
from workers.analyzers.builtin.selection import Thought, is_barred, is_question
from workers.analyzers.builtin.sentences import own_words, paragraphs, words
from workers.analyzers.builtin.subjects import NAME, names_in
from workers.analyzers.builtin.wording import bare, leans_back, speaks_of_self, telling_words, tidy
from workers.claims.claim import Claim, Hints, Quote
from workers.claims.verifier import SHORTEST_QUOTE

LONGEST_QUESTION = 100
LONGEST_TITLE = 60
LONGEST_ANSWER = 5  # words
NEARBY = 8  # turns
ARTICLE = cues.cue(r"the|an?|my|our")
OPEN_QUESTION = cues.cue(r"^(?:what's|what|who's|who|where's|where|which|why|when|how|vad|vem|var|vilken|varför|när)")
YES_OR_NO = cues.cue(r"yes|yeah|yep|no|nope|nah|ja|jo|nej|nä|nein|oui|non|sí")
THIRD_PERSON = cues.cue(r"he|she|him|her|they|them|han|hon|honom|henne|dem|dom|ihn|ihm")
ASKS_FOR_A_NAME = cues.cue(r"^(?:what|who)(?:'s| is| are) (?P<name>(?-i:[A-Z])[\w-]+(?: (?-i:[A-Z])[\w-]+)?)")
ASKS_FOR_A_VALUE = cues.cue(r"^(?:what|who|where)(?:'s| is| are) (?:the|our) (?P<what>[\w -]{4,50}?)(?: again)?\W*$")


class Context:
    def __init__(self, transcript: Transcript, runs: list[Run]) -> None:
        self.turns, self.runs = transcript.turns, runs
        self.title = transcript.title if len(transcript.title) <= LONGEST_TITLE and "`" not in transcript.title else ""
        self._results = [run.result for run in runs]

    def bare_answer(self, number: int) -> Claim | None:
        """One person asks what something is, and another answers with nothing but its name or number."""
        said = self.turns[number].text.strip()
        question = self._question(number) if len(said) < LONGEST_QUESTION and "\n" not in said else None
        if not question or self.turns[question.turn].role != Role.HUMAN:
            return None
        answer = bare(said)
        asked = ASKS_FOR_A_VALUE.match(bare(question.text))
        if not asked or len(words(re.sub(r"\S{8,}", "x", answer))) > LONGEST_ANSWER or is_barred(answer):
            return None
        if not (NAME.search(f"is {answer}") or re.search(r"\d", answer)) or is_question(answer):
            return None
        if len(answer) < SHORTEST_QUOTE or cues.UNSURE.search(answer):
            return None
        value = re.sub(r"(?i)^it(?:['’]?s| is) ", "", answer).rstrip(".")
        quotes = (Quote(number, said), question)
        what = asked["what"]
        if leans_back(what):  # "our contact there"
            text = f"{self.title}: the {what} is {value}."
            return Claim(Kind.FACT, text, quotes, hints=Hints(worth=0.5)) if self.title else None
        return Claim(Kind.FACT, f"The {what} is {value}.", quotes, "", what.casefold(), hints=Hints(worth=0.6))

    def completed(self, claim: Claim, thought: Thought, number: int) -> Claim | None:
        """None if it points at something that nothing here names."""
        is_loose = leans_back(thought.parts[0])
        claim = self._with_replaced(claim, number)
        if claim.hints.is_update:
            claim, alone = corrected(claim, number, self.turns, self.runs), claim
            if claim.text != alone.text:
                return claim
            if claim.hints.replaces != alone.hints.replaces and self.title and len(telling_words(claim.text)) <= 7:
                return replace(claim, text=f"{self.title}: {claim.text}")
        question = self._question(number) if self._opens(thought, number) else None
        if question and (asked := ASKS_FOR_A_NAME.match(bare(question.text))) and asked["name"] not in claim.text:
            # The person named it first, and a quote from the agent would lower the claim's trust.
            text = (
                f"{asked['name']} is {claim.text[0].lower()}{claim.text[1:]}"
                if ARTICLE.match(claim.text)
                else f"{asked['name']}: {claim.text}"
            )
            return replace(
                claim, text=text, subject=asked["name"], quotes=(*claim.quotes, *self._said(asked["name"], number))
            )
        if question and self.turns[question.turn].role == Role.HUMAN and claim.kind != Kind.DECISION:
            text = f"{tidy(question.text).rstrip('.?')}? {claim.text}"
            claim, is_loose = replace(claim, text=text, quotes=(*claim.quotes, question)), True
        elif asked_of := self._closed_question(thought, number):
            return replace(claim, text=f"{claim.text} (Asked: {asked_of.text})", quotes=(*claim.quotes, asked_of))
        elif self._answers_agent(thought, number) and claim.kind in (Kind.FACT, Kind.DECISION) and self.title:
            return replace(claim, text=f"{self.title}: {claim.text}")
        elif not is_loose and claim.kind != Kind.LESSON:
            return claim
        thing = self._thing(number)
        if thing and thing.casefold() not in claim.text.casefold() and not names_in(thought.parts[0]):
            quotes = (*claim.quotes, *self._said(thing, number))
            return replace(claim, text=f"{thing}: {claim.text}", subject=thing, quotes=quotes)
        if not is_loose or question or names_in(claim.text):
            return claim
        if confirmation := self._confirmation(claim, number):
            return replace(claim, text=f"{claim.text} {tidy(confirmation.text)}", quotes=(*claim.quotes, confirmation))
        if self.title and len(telling_words(claim.text)) <= 7:
            return replace(claim, text=f"{self.title}: {claim.text}")
        return claim if len(telling_words(claim.text)) > 4 else None

    def _confirmation(self, claim: Claim, number: int) -> Quote | None:
        """The agent says the remark back, with the subject that the person left out."""
        reply = self.turns[min(number + 1, len(self.turns) - 1)]
        if reply.role != Role.AGENT or len(reply.text) > 2 * LONGEST_QUESTION or MEMORY_MARKER in reply.text:
            return None
        nod = cues.CONCESSION.match(reply.text)
        rest = reply.text[nod.end() :].lstrip(" .,:!-–—") if nod else ""
        own, theirs = telling_words(claim.text), telling_words(rest)
        is_firm = not (is_barred(rest) or is_question(rest) or cues.UNSURE.search(rest) or cues.GUESS.search(rest))
        return Quote(number + 1, rest) if own & theirs and len(theirs - own) > 1 and is_firm else None

    def _opens(self, thought: Thought, number: int) -> bool:
        return thought.first == 0 and self.turns[number].text.find(thought.parts[0][:20]) in range(20)

    def _answers_agent(self, thought: Thought, number: int) -> bool:
        before = self.turns[max(0, number - 1)]
        asks = before.role == Role.AGENT and len(before.text) < LONGEST_QUESTION and re.search("[?？]", before.text)
        return bool(asks) and self._opens(thought, number) and not speaks_of_self(thought.parts[0])

    def _closed_question(self, thought: Thought, number: int) -> Quote | None:
        """The agent's question, where the answer says yes or no and has a pronoun for what the question named."""
        before = self.turns[max(0, number - 1)]
        if before.role != Role.AGENT or MEMORY_MARKER in before.text or not self._opens(thought, number):
            return None
        if not (YES_OR_NO.match(self.turns[number].text) and THIRD_PERSON.search(thought.parts[0])):
            return None
        last = [each for sentences in paragraphs(before.text[-600:]) for each in sentences][-1:]
        is_fit = last and is_question(last[0]) and SHORTEST_QUOTE <= len(last[0]) <= LONGEST_QUESTION
        return Quote(number - 1, last[0]) if is_fit and not is_barred(last[0]) else None

    def _question(self, number: int) -> Quote | None:
        """The open question with which someone else's turn ended, just before."""
        turn, before = self.turns[number], self.turns[max(0, number - 1)]
        is_other = before.role == Role.AGENT or (before.role == Role.HUMAN and before.speaker != turn.speaker)
        if not is_other or MEMORY_MARKER in before.text:
            return None
        last = [each for sentences in paragraphs(own_words(before.text[-600:])) for each in sentences][-1:]
        if last and len(last[0]) <= LONGEST_QUESTION and OPEN_QUESTION.match(bare(last[0])) and not is_barred(last[0]):
            return Quote(number - 1, last[0]) if len(last[0]) >= SHORTEST_QUOTE else None
        return None

    def _recent(self, number: int) -> list[Run]:
        end = bisect_left(self._results, number)
        return [run for run in self.runs[max(0, end - 3) : end] if number - run.result <= NEARBY][::-1]

    def _thing(self, number: int) -> str:
        """What the latest commands acted on, if a person or the title has named it too."""
        for run in self._recent(number):
            for name in run.command.things:
                if name.casefold() in self.title.casefold().split() or self._said(name, number):
                    return name
        return ""

    def _said(self, name: str, number: int) -> tuple[Quote, ...]:
        pattern = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        for earlier in range(number, max(-1, number - 4 * NEARBY), -1):
            turn = self.turns[earlier]
            is_own = turn.role == Role.HUMAN and MEMORY_MARKER not in turn.text
            if is_own and len(name) >= SHORTEST_QUOTE and pattern.search(turn.text):
                return (Quote(earlier, name),)
        return ()

    def _with_replaced(self, claim: Claim, number: int) -> Claim:
        """After a call fails, "that has moved" is about the name that the call used."""
        failed = next((run for run in self._recent(number)[:1] if run.error is not None), None)
        if not failed or claim.hints.replaces or not is_update(claim.text, ""):
            return claim
        signs = {name[0] for name in names_in(claim.text) if name[0] in "#@"}
        used = [name for name in names_in(failed.command.text) if name[0] in signs and name not in claim.text]
        return replace(claim, hints=replace(claim.hints, replaces=used[0])) if used else claim
