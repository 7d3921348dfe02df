"""Requests such as "don't save this to memory", and the turns that they keep out.

A missed request leaks, while a false one loses a few turns of a copy and no entry. So a request whose reach is unclear
takes both the exchange before it and the one after.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import accumulate, dropwhile

from memoryapp.core.hashed_phrases import Finder
from memoryapp.core.rare_words import rare_words
from memoryapp.core.request_classifier import Reach, classifier
from memoryapp.core.text import STOP_WORDS, terms, tokens
from memoryapp.core.transcripts import Role, Transcript, Turn


class Note(StrEnum):
    """What is stored in place of a turn. A request keeps its reach, for the turns that were stored before it came."""

    HERE = "[off the record]"
    BACK = "[off the record, with the exchange before]"
    WHOLE = "[off the record, with the whole session]"


NOTES = frozenset(Note)
FEWEST_WORDS = 2  # telling ones, for the rest of a turn to be what its request refers to


def covered_turns(turns: Sequence[Turn]) -> dict[int, Note]:
    """Returns the turns that someone asked to keep out, by number, each with the note that takes its place."""
    typed = [number for number, turn in enumerate(turns) if turn.role == Role.HUMAN and not turn.thread]
    has_tools = any(turn.role == Role.TOOL_CALL for turn in turns)
    notes: dict[int, Note] = {}
    opening: set[int] = set()  # the typed turns whose exchanges are covered
    for place, number in enumerate(typed):
        for note, is_ahead, topic in _requests(turns[number].text, has_tools):
            if note == Note.WHOLE:
                return dict.fromkeys(range(len(turns)), Note.HERE) | {number: note}
            notes[number] = Note.BACK if notes.get(number) == Note.BACK else note
            opening.update(typed[max(place - (note == Note.BACK), 0) : place + is_ahead + 1])
            opening.update(at for at in typed[:place] if topic and topic <= set(terms(turns[at].text)))
    if not opening:
        return {}
    echoes = _echoes(turns, opening)
    ends = dict(zip(typed, [*typed[1:], len(turns)], strict=True))
    exchanges = (range(start, ends[start]) for start in opening | echoes.intersection(typed))
    return dict.fromkeys(echoes.union(*exchanges), Note.HERE) | notes


def off_the_record(transcript: Transcript) -> Transcript:
    """Puts a note in place of each covered turn. The title goes too, since it may sum them up."""
    if not (covered := covered_turns(transcript.turns)):
        return transcript
    turns = [replace(turn, text=str(covered.get(number, turn.text))) for number, turn in enumerate(transcript.turns)]
    return replace(transcript, turns=turns, title="")


def _echoes(turns: Sequence[Turn], told: Collection[int]) -> set[int]:
    """Returns the later turns that repeat a rare word which was first said off the record."""
    first = min(told)
    known = set(tokens(" ".join(turn.text for turn in turns[:first])))
    words = [word for number in told if turns[number].text not in NOTES for word in rare_words(turns[number].text)]
    news = Finder.of("", (word for word in words if not known.issuperset(tokens(word))))
    return {first + at for at in news.spans_in([turn.text for turn in turns[first:]])}


def _requests(text: str, has_tools: bool) -> Iterator[tuple[Note, bool, set[str]]]:
    """Yields each request's note, whether it also takes the next exchange, and the words of any topic that it names."""
    if text in NOTES:
        yield Note(text), False, set()
        return
    said = classifier().clauses(text)
    if not (said and (requests := list(classifier().requests(said, has_tools)))):
        return
    # How many telling words come before each clause. A question seldom holds what is to be kept out.
    told = list(accumulate((len(_telling(words)) * (end != "?") for words, end in said), initial=0))
    for place, reach in requests:
        if reach == Reach.WHOLE:
            yield Note.WHOLE, False, set()
        elif reach == Reach.NEXT:
            yield Note.HERE, True, set()
        elif reach == Reach.THIS:
            is_alone = told[-1] < FEWEST_WORDS
            yield Note.BACK if is_alone else Note.HERE, is_alone, set()
        else:
            is_here = reach == Reach.THAT and told[place] >= FEWEST_WORDS
            topic = _telling(dropwhile(lambda word: word not in ("my", "about"), said[place].words))
            yield Note.HERE if is_here else Note.BACK, False, set(terms(" ".join(topic))[:1])


def _telling(words: Iterable[str]) -> list[str]:
    """Returns the words that are no part of how a request is put."""
    classes = classifier().classes
    return [word for word in words if word not in STOP_WORDS and classes.get(word, "x").startswith("x")]
