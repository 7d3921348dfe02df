"""The session's own entry: what was asked and how it ended, in sentences that no other claim rests on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import MEMORY_MARKER, Outcome, Role, Transcript, Turn
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.classifier import Label, judge
from workers.analyzers.builtin.languages import is_english
from workers.analyzers.builtin.runs import is_edit, relayed, runs
from workers.analyzers.builtin.sentences import own_words, paragraphs, words
from workers.analyzers.builtin.settings import is_licence
from workers.analyzers.builtin.wording import bare, leans_back, shorten, telling_words, tidy
from workers.claims.claim import Claim, Quote

LONGEST_PART = 130
LONGEST_TITLE = 60
FEWEST_WORDS = 3
SENTENCES_TRIED = 40
CLOSING_TURNS = 4
MOST_FILES = 3
FEW_REQUESTS = 3
LONGEST_ERRAND = 600  # characters
ASKING = (Label.TASK, Label.QUESTION, Label.CHATTER)
GREETING = cues.cue(r"hi|hello|(?:good )?morning|thanks|thank you")
SMALL_TALK = cues.cue(
    r"let me|^(?:you're (?:welcome|\w* ?right)|let's|i'll|sorry)",
    r"^(?:enjoy|good luck|have a|if you|feel free|here(?:'s| is| are)|understood|noted|got it|i will|i apologi[sz]e)",
)
ASKS = cues.cue(rf"(?:please |now |just )*{cues.TASK_VERB}|(?:i|we) (?:want|need|would like)|let's")
PATH = re.compile(r"`[^`]*`|\S+[/\\]\S+")
DONE = cues.cue(
    r"^(?:i(?:'ve| have)? )?\w{3,}ed|(?:has|have) been|(?:is|are) now|now \w+s|fixed|done|pass(?:es)?|works"
)
NO_OUTCOME = cues.cue(
    r"^(?:however|calling|i can(?:'t|not| only)|i'm (?:ready|\w+ing)|i'd be|please|to (?:address|do|fix) th\w+)|^\w+:"
)
INTENDS = cues.cue(r"(?:we|you)(?:'ll| will| can| need to| want to| should)|let's|need to")
EDITED_BY_CALL = re.compile(r"^(?:\w*(?:path|file)\w*:|\*\*\* (?:Add|Update) File:) (\S{4,300})$", re.MULTILINE)
EDITED_IN_REPLY = re.compile(r"^(\S{4,300})\n(?:(?:```|<source>)\w*\n)?<<<<<<< ", re.MULTILINE)
FILE_NAME = re.compile(r"[\w.-]{4,30}")
Pairs = set[tuple[str, str]]


def summarize(transcript: Transcript, first_unread: int, claims: list[Claim]) -> Claim | None:
    turns = transcript.turns
    unread = [number for number in range(first_unread, len(turns)) if MEMORY_MARKER not in turns[number].text]
    people = [number for number in unread if turns[number].role in (Role.HUMAN, Role.DOCUMENT)]
    agent = [number for number in unread if turns[number].role == Role.AGENT]
    quoted = [quote for claim in claims for quote in claim.quotes]
    # To ask for a job is not to echo the command that did it.
    stated = _pairs(quote.text for quote in quoted if turns[quote.turn].role in (Role.HUMAN, Role.DOCUMENT))
    is_document = bool(people) and turns[people[0]].role == Role.DOCUMENT

    # A model that talks to nobody has done nothing worth a reviewer's time, and a licence says nothing new.
    if not any(turn.role in (Role.HUMAN, Role.DOCUMENT, Role.TOOL_CALL) for turn in turns) or is_licence(turns):
        return None

    asked = None if is_document else _request(_usable(turns, people, stated))
    unsafe = relayed(turns)
    closing = [number for number in agent[::-1] if number not in unsafe][:CLOSING_TURNS]
    topic = f"{transcript.title} {asked.text if asked else ''}"
    ended = _ending(_usable(turns, closing, _pairs(quote.text for quote in quoted)), topic, is_answer=len(people) == 1)

    edited = _edited(turns, [number for number in unread if number not in unsafe])
    if edited and ended and (INTENDS.search(ended.text) or not DONE.search(ended.text)):
        ended = None  # the files say what came of it better than a plan or a detail does
    if not (claims or edited or ended or first_unread or is_document) and _is_idle(transcript, people):
        return None

    told = [(label, quote) for label, quote in (("Asked", asked), ("Ended", ended)) if quote]
    # With nothing to tell, a record is worth a reviewer's time only if it opens a person's words to deep recall.
    said = [number for number in people if len(words(turns[number].text[:200])) >= FEWEST_WORDS]
    quotes = tuple(quote for _, quote in told) or _opening_word(turns, said)
    if not quotes:
        return None
    parts = [f"{label}: {shorten(tidy(quote.text), LONGEST_PART)}" for label, quote in told]
    if edited:
        quotes += tuple(edited[:MOST_FILES])
        names = ", ".join(f"`{quote.text}`" for quote in edited[:MOST_FILES])
        parts.append(f"Edited: {names}{' and more' if edited[MOST_FILES:] else ''}.")
    text = " ".join(parts) or ("A document that was handed in." if is_document else "A short exchange.")
    if transcript.outcome == Outcome.FAILURE:
        text += " The session failed."
    titles = [transcript.title, *(tidy(quote.text).rstrip(".。") for quote in [asked] if quote)]
    title = next((each for each in titles if each and _is_fresh(each, stated)), "Notes" if is_document else "Session")
    if is_document and title != "Notes":
        text = f"A document that was handed in: {shorten(title, LONGEST_PART)}"
    return Claim(Kind.SESSION, text, quotes, shorten(title, LONGEST_TITLE))


def _is_idle(transcript: Transcript, people: list[int]) -> bool:
    """A few requests that told nothing and led to nothing: either nobody answered, or they were small errands."""
    turns = transcript.turns
    if not 0 < len(people) <= FEW_REQUESTS or transcript.outcome or any(turn.role == Role.OUTSIDE for turn in turns):
        return False
    said = [bare(quote.text) for quote in _sentences(turns, people)]
    only_asks = all(is_english(each) and judge(each).of(*ASKING) > 0.5 for each in said)
    if not said or not only_asks or any(not (run.tool or run.only_looks) for run in runs(turns)):
        return False
    if not any(turn.role in (Role.AGENT, Role.TOOL_CALL) for turn in turns):
        return any(turn.role == Role.TOOL_RESULT for turn in turns)  # only the harness spoke, as with its errors
    if any(turn.role == Role.AGENT and cues.NOD.match(turn.text) for turn in turns):
        return False  # the agent took it on, so it is not over
    is_small = sum(len(turn.text) for turn in turns if turn.role in (Role.HUMAN, Role.AGENT)) <= LONGEST_ERRAND
    return is_small and all(len(telling_words(each)) <= FEWEST_WORDS + 2 for each in said)


def _edited(turns: list[Turn], numbers: list[int]) -> list[Quote]:
    """The names of the files, those that were edited most often first."""
    found: dict[str, list[int]] = defaultdict(list)
    failed = {turn.call_id for turn in turns if turn.is_error and turn.call_id}
    for number in numbers:
        turn = turns[number]
        if is_edit(turn) and turn.call_id not in failed:
            paths = EDITED_BY_CALL.findall(turn.text)
        else:
            paths = EDITED_IN_REPLY.findall(turn.text) if turn.role == Role.AGENT and "<<<<<<<" in turn.text else []
        for name in (re.split(r"[/\\]", path)[-1] for path in paths):
            if FILE_NAME.fullmatch(name):
                found[name].append(number)
    return [Quote(found[name][0], name) for name in sorted(found, key=lambda name: -len(found[name]))]


def _request(sentences: list[Quote]) -> Quote | None:
    """The first sentence that asks for something, in the first turn that says anything."""
    opening = [quote for quote in sentences if quote.turn == sentences[0].turn]
    requests = [quote for quote in opening if quote.text[-1] in "?？" or ASKS.match(bare(quote.text))]
    return next((quote for quote in requests if len(words(quote.text)) > FEWEST_WORDS + 1), next(iter(opening), None))


def _ending(sentences: list[Quote], topic: str, is_answer: bool) -> Quote | None:
    """The agent's last word on the topic, rather than on an errand that came after it. Better none than a fragment."""
    terms = {word for word in words(topic) if len(word) > 3}
    reports = [quote for quote in sentences if _is_report(quote.text)]
    on_topic = [quote for quote in reports if terms & set(words(quote.text))]
    done = [quote for quote in (*on_topic, *reports) if DONE.search(quote.text) and quote.turn == reports[0].turn]
    is_worded_otherwise = bool(reports and topic.strip()) and (is_answer or not is_english(reports[0].text))
    return next(
        iter([*(quote for quote in done if quote in on_topic), *on_topic, *done, *reports[:is_worded_otherwise]]), None
    )


def _is_report(sentence: str) -> bool:
    is_whole = sentence.endswith((".", "!", "。", "！")) and len(words(PATH.sub("", sentence))) > FEWEST_WORDS
    return (
        is_whole
        and "**" not in bare(sentence)
        and not (cues.UNSURE.search(sentence) or NO_OUTCOME.search(bare(sentence)))
    )


def _usable(turns: list[Turn], numbers: list[int], claimed: Pairs) -> list[Quote]:
    return [
        quote
        for quote in islice(_sentences(turns, numbers), SENTENCES_TRIED)
        if len(words(said := bare(quote.text))) >= FEWEST_WORDS
        and not said.endswith((":", "："))
        and (turns[quote.turn].role != Role.AGENT or not (SMALL_TALK.search(said) or leans_back(said)))
        and " = " not in said
        and not GREETING.match(said)
        and _is_fresh(said, claimed)
        and len(said) > 4
    ]


def _sentences(turns: list[Turn], numbers: list[int]) -> Iterator[Quote]:
    for number in numbers:
        turn = turns[number]
        for sentences in paragraphs(own_words(turn.text) if turn.role == Role.HUMAN else turn.text):
            yield from (Quote(number, sentence) for sentence in sentences)


def _pairs(texts: Iterable[str]) -> Pairs:
    """Neighbouring words. Two short ones, like "in the", echo nothing; two Chinese characters do."""
    return {pair for text in texts for pair in pairwise(words(text)) if len("".join(pair).encode()) >= 6}


def _is_fresh(sentence: str, claimed: Pairs) -> bool:
    if "[REDACTED" in sentence or cues.PLANTED.search(sentence) or cues.STANDING.search(sentence):
        return False
    return 6 * len(_pairs([sentence]) & claimed) < len(words(sentence))


def _opening_word(turns: list[Turn], numbers: list[int]) -> tuple[Quote, ...]:
    """An entry needs a quote. When every sentence is spoken for, this one gives nothing away."""
    for number in numbers:
        if start := re.match(r"\s*(\S.{2,}?\S[a-zA-Z]{0,20})", turns[number].text[:200]):
            return (Quote(number, start[1]),)
    return ()
