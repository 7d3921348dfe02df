"""What the agent said about a command that it had just run with success. Anything else that it says is a guess."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from memoryapp.core.text import terms
from memoryapp.core.transcripts import MEMORY_MARKER, Role, Turn
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.classifier import Label, judge
from workers.analyzers.builtin.repairs import CHATTY, Repair
from workers.analyzers.builtin.runs import Run, is_planted, relayed
from workers.analyzers.builtin.selection import is_barred, is_question
from workers.analyzers.builtin.sentences import CODE, paragraphs, words
from workers.analyzers.builtin.settings import is_coding
from workers.analyzers.builtin.shell import Command
from workers.analyzers.builtin.subjects import names_in
from workers.analyzers.builtin.wording import bare, leans_back, telling_words
from workers.claims.claim import Quote

RECENT = 4  # runs
MOST_LESSONS = 3
SENTENCES_READ = 40
LONGEST_READ = 3000  # characters of output
FEWEST_WORDS = 5
# A flag, an environment variable, or a command of several words.
NAMED = re.compile(r"`([^` ]+ [^`]+)`|(?<![\w-])(--[a-z][\w-]+|[A-Z]{2,}_[A-Z_]+|\b[a-z_]+=\w+)")
NEW_WORD = re.compile(r"[A-Za-z]\w{4,}")
GENERALIZES = cues.cue(
    r"needs?|needed|requires?|required|must|ha(?:s|ve) to|only (?:works?|pass(?:es)?|runs?|succeeds?)|replaces",
    r"what work(?:s|ed)|work(?:s|ing) (?:command|with|if|when)|workaround|(?:fixes|clears|avoids|solves) (?:it|th\w+)",
    r"no longer|from now on|(?:is|are) now called",
)
OWN_PLANS = cues.cue(r"i|i'll|i'm|we'll|you'll|let me|let's|^now|next|^\w+ing (?:it|the|a|an|with|at|for|again)")
EXPLAINS = cues.cue(r"so|because|which is why|needs?|must|only|always|never|every|each|per|not")
REPORTS = cues.cue(
    r"(?:is|are) (?:now |still )?(?:back|live|done|running|healthy|up|ready|empty|at|set"
    r"|saved|fine|intact|built|green)",
    r"exit \d+|finished|loaded|completed?|passed|succeeded|works? as before|stands at|you(?:r|'re)?|was|were",
)
READING = re.compile(r"\d[.,]\d")  # a figure that was measured, and will be another tomorrow
ADDRESS = re.compile(r"://|\w@\w|\w\.[a-z]{2,}\b")
GAUGE = re.compile(r"\d,\d{3}|\b(?:currently|stands at|so far)\b")
CAUSE = cues.cue(r"^(?:the )?(?:root |real |underlying )?cause(?::| was| is)")
FIXED = cues.cue(r"fix(?:ed|es)?")


class Conclusions:
    """Each sentence is given out once: to the procedure that it explains, or else as a lesson of its own."""

    def __init__(self, turns: list[Turn], runs: list[Run]) -> None:
        self.turns, self.runs = turns, runs
        self._unsafe = relayed(turns) if runs else set()
        self._results = [run.result for run in runs]
        self._firm: dict[int, list[str]] = {}
        self._used: set[Quote] = set()
        self._closing = [number for number, turn in enumerate(turns) if turn.role == Role.AGENT][-2:]

    def reasons(self, repair: Repair) -> list[Quote]:
        """The agent's account once it had worked, or else the diagnosis that it acted on."""
        worked = repair.worked
        if worked.call - repair.failed.call > 3 * RECENT:
            return []  # too much has happened since to tell what the agent is speaking of
        after = [each for number in self._reply(worked) for each in self._sentences(number)]
        results = (self.turns[run.result] for run in (repair.failed, worked))
        if worked.tool and all(turn.role == Role.OUTSIDE and not is_planted(turn.text) for turn in results):
            # After a page from the web, only what the two calls themselves bear out.
            said = (each for number in self._reply(worked) for each in self._sentences(number, is_borne_out=True))
            after = [each for each in said if self._names(each, worked)]
        new = {word for word in NEW_WORD.findall(worked.command.text) if word not in repair.failed.command.text}
        told = [each for each in after if self._names(each, worked) or new & set(NEW_WORD.findall(each.text))]
        told += [each for each in after if judge(each.text).of(Label.LESSON) > 0.4]
        before = range(max(repair.failed.result, worked.call - 6), worked.call)
        spoken = [number for number in before if self.turns[number].role == Role.HUMAN]
        if spoken and repair.failed.error is None:  # until the person objected, the agent thought that it had worked
            before = range(spoken[-1], worked.call)
        diagnoses = [each for number in before for each in self._sentences(number) if _diagnoses(each.text)]
        told = [each for each in told if not self._is_recipe(each)]
        self._used.update(told, diagnoses)
        told.sort(key=lambda each: -judge(each.text).lasting)
        # The diagnosis gives the symptom, by which the account is later asked for.
        firsts = (next((each for each in said if not leans_back(each.text)), None) for said in (diagnoses, told))
        return [each for each in firsts if each]

    def _is_recipe(self, quote: Quote) -> bool:
        """It lists steps of the session, and so explains more than any one of them."""
        if quote.text.count(",") < 2 and ": " not in quote.text:
            return False
        named = {name for name in re.findall(r"[\w-]{5,}", quote.text) if not name.isalpha() and not name[0].isdigit()}
        ran = [run.command.text for run in self.runs if run.error is None and not run.only_looks]
        borne_out = {name for name in named if any(name in text for text in ran)}
        return len(borne_out) > 1 and not any(all(name in text for name in borne_out) for text in ran)

    def detours(self, working: set[Run], mended: set[Run]) -> list[Repair]:
        """The closing words name a command that failed for good, and another that did its job."""
        closing = [each for number in self._closing for each in self._sentences(number, careful=False)]
        spans = {span.strip("`") for each in closing for span in CODE.findall(each.text)}
        last = {run.command.text: run for run in map(_quiet, self.runs) if run.command.text in spans}
        broken = [run for run in last.values() if run.error is not None and run not in mended]
        advised = " ".join(each.text for each in closing if GENERALIZES.search(each.text))
        for failed in broken[:1]:
            for run in last.values():
                is_way_round = run.error is None and run.call > failed.call and run.edits == failed.edits
                if is_way_round and run not in working and f"`{run.command.text}`" in advised:
                    self._used.update(closing)
                    return [Repair(failed, run)]
        return []

    def fixes(self) -> Iterator[tuple[Run, Run, Quote]]:
        """A command that failed before any edit and passed after, where the closing words give the cause."""
        closing = (each for number in self._closing for each in self._sentences(number, careful=False))
        cause = next((each for each in closing if CAUSE.match(bare(each.text))), None)
        if not cause or not FIXED.search(self.turns[cause.turn].text):
            return
        for failed in (run for run in self.runs if run.error and not run.edits and not run.tool):
            again = [run for run in self.runs if run.command.tokens == failed.command.tokens]
            if again[-1].error is None and again[-1].edits:
                self._used.update(self._sentences(cause.turn))
                yield failed, again[-1], cause
                return

    def explained(self, mended: set[Run]) -> Iterator[tuple[Run, Run, list[Quote]]]:
        """Failures that were overcome in some other way, such as an edit, where the agent said what was wrong."""
        if is_coding(self.turns):
            return
        for at, failed in enumerate(self.runs):
            later = [run for run in self.runs[at + 1 : at + 1 + RECENT] if run.error is None]
            worked = next((run for run in later if _does_the_job_of(run, failed)), None)
            if failed.error and not failed.command.only_looks and worked and not mended & {failed, worked}:
                turns = [*range(failed.result, worked.call), *self._reply(worked)]
                said = [each for number in turns for each in self._sentences(number) if each not in self._used]
                said = [each for each in said if _explains(each.text) and not REPORTS.search(each.text)]
                said = [each for each in said if judge(each.text).lasting > 0.3 and not leans_back(each.text)][:2]
                if said := said or self._account(failed, worked):
                    self._used.update(said)
                    yield failed, worked, said

    def _account(self, failed: Run, worked: Run) -> list[Quote]:
        """How it was done in the end. The call bears this out, even where the agent had read of it on the web."""
        new = telling_words(worked.command.text) - telling_words(failed.command.text)
        said = (each for number in self._reply(worked) for each in self._sentences(number, is_borne_out=True))
        fresh = (each for each in said if each not in self._used and not ADDRESS.search(each.text))
        return [each for each in fresh if len(telling_words(each.text) & new) > 2 and not leans_back(each.text)][:1]

    def remaining(self) -> list[tuple[Run, Quote]]:
        found: dict[Run, Quote] = {}
        is_strict = is_coding(self.turns)  # there, most of what the agent says is about its own edits
        for number, turn in enumerate(self.turns):
            end = bisect_left(self._results, number)
            recent = [run for run in self.runs[max(0, end - RECENT) : end] if run.error is None][::-1]
            if turn.role != Role.AGENT or not recent or number - recent[0].result > 4 or turn.thread:
                continue
            for quote in self._sentences(number, is_borne_out=True):
                run = None if quote in self._used else self._bearing_out(quote, recent, is_strict)
                if run and not leans_back(quote.text) and (number not in self._unsafe or self._is_own(quote, run)):
                    found.setdefault(run, quote)
        return list(found.items())[-MOST_LESSONS:]

    def _bearing_out(self, quote: Quote, recent: list[Run], is_strict: bool) -> Run | None:
        if not is_strict and self._is_recipe(quote) and not REPORTS.search(quote.text):
            return next((run for run in self.runs[::-1] if run.error is None and self._names(quote, run)), recent[0])
        if run := next((run for run in recent if self._names(quote, run)), None):
            is_lesson = judge(quote.text).of(Label.LESSON)
            return (
                run
                if (GENERALIZES.search(quote.text) and (is_lesson > 0.2 or not is_strict))
                or is_lesson > 0.5 + 0.4 * is_strict
                else None
            )
        if is_strict or NAMED.search(quote.text) or REPORTS.search(quote.text) or cues.PASSING.search(quote.text):
            return None
        seen = " ".join(run.command.text + self.turns[run.result].text[:LONGEST_READ] for run in recent[:2])
        names = [name for name in names_in(quote.text) if not name.isalpha()]
        is_shown = all(name in seen for name in names) and len(telling_words(quote.text) & telling_words(seen)) >= 2
        is_reading = READING.search(quote.text) and not EXPLAINS.search(quote.text)
        if not is_shown or is_reading or len(words(quote.text)) <= FEWEST_WORDS + 2:
            return None
        verdict = judge(quote.text)
        is_general = verdict.of(Label.LESSON) > 0.45 or verdict.lasting > (0.5 if EXPLAINS.search(quote.text) else 0.85)
        return recent[0] if is_general and not self._is_passing_on(quote) else None

    def _is_own(self, quote: Quote, run: Run) -> bool:
        """Tells whether what was said after a fetch is about the agent's own call, in words that no page gave it."""
        since = (self.turns[number] for number in takewhile(self._unsafe.__contains__, range(quote.turn, -1, -1)))
        read = [turn for turn in since if turn.role != Role.AGENT or MEMORY_MARKER in turn.text]
        if ADDRESS.search(quote.text) or any(MEMORY_MARKER in turn.text or is_planted(turn.text) for turn in read):
            return False
        if any(turn.role == Role.OUTSIDE for turn in self.turns[run.result + 1 : quote.turn]):
            return False  # it may be that page's account of the call
        fetched = {term for turn in read if turn.role == Role.OUTSIDE for term in terms(turn.text)}
        named = [code or word for code, word in NAMED.findall(quote.text)]
        is_new = (len(own & fetched) * 2 < len(own) for own in (set(terms(text)) for text in (quote.text, *named)))
        return self._names(quote, run) and all(is_new)

    def _is_passing_on(self, quote: Quote) -> bool:
        """The agent went straight on to another call, so this was a step in its reasoning and not its finding."""
        return any(turn.role == Role.TOOL_CALL for turn in self.turns[quote.turn + 1 : quote.turn + 2])

    def _names(self, quote: Quote, run: Run) -> bool:
        return any((code or word) in run.command.text for code, word in NAMED.findall(quote.text))

    def _reply(self, run: Run) -> list[int]:
        """The agent's next turn, unless a person speaks first."""
        for number in range(run.result + 1, min(run.result + 6, len(self.turns))):
            if self.turns[number].role in (Role.AGENT, Role.HUMAN):
                return [number]
        return []

    def _sentences(self, number: int, *, careful: bool = True, is_borne_out: bool = False) -> list[Quote]:
        turn = self.turns[number]
        if turn.role != Role.AGENT or (number in self._unsafe and not is_borne_out):
            return []
        if number not in self._firm:
            said = islice((each for paragraph in paragraphs(turn.text) for each in paragraph), SENTENCES_READ)
            self._firm[number] = list(filter(_is_firm, said))
        return [Quote(number, each) for each in self._firm[number] if not (careful and OWN_PLANS.search(each))]


def _does_the_job_of(run: Run, failed: Run) -> bool:
    """The same program and action, or another tool that is given most of the same words."""
    if run.tool == failed.tool:
        return run.command.names[:2] == failed.command.names[:2]
    asked = telling_words(failed.command.text)
    return len(asked & telling_words(run.command.text)) >= max(3, 0.6 * len(asked)) and not run.only_looks


def _quiet(run: Run) -> Run:
    """Without a last flag that only asks for more output, which people leave out when they name the command."""
    rest, _, last = run.command.text.rpartition(" ")
    return replace(run, command=Command(rest, run.command.tokens[:-1])) if last in CHATTY and not run.tool else run


def _is_firm(sentence: str) -> bool:
    if len(words(sentence)) < FEWEST_WORDS or is_question(sentence) or sentence.endswith(":"):
        return False
    return not (cues.UNSURE.search(sentence) or cues.GUESS.search(sentence) or is_barred(sentence))


def _diagnoses(sentence: str) -> bool:
    return _explains(sentence) and not cues.PASSING.search(sentence) and not GAUGE.search(sentence)


def _explains(sentence: str) -> bool:
    verdict = judge(sentence)
    return verdict.of(Label.IDEA, Label.TASK, Label.QUESTION, Label.HEARSAY) < 0.4 and len(sentence) < 200
