"""Where a person's words stand in a transcript, which sets how sure the classifier has to be of them."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise

from memoryapp.core.transcripts import MEMORY_MARKER, Role, Turn
from workers.analyzers.builtin import cues
from workers.analyzers.builtin.runs import is_edit, is_refusal
from workers.analyzers.builtin.sentences import BULLET

LONGEST_CHAT = 700  # characters
LONGEST_REPLY = 900  # characters
LONGEST_NOTES = 40  # paragraphs
MANY_EDITS = 4
FEW_TURNS = 8


class Setting(Enum):
    BRIEF = auto()  # a long message: mostly the specification of one task
    TASK = auto()  # the agent answered with code, so what it asks for was meant for that code
    WORK = auto()  # between edits, or answered at length: most such remarks are about what is on the screen
    COMPANY = auto()  # people talking among themselves, with nobody there to instruct
    OPENING = auto()  # the first words, which set the agent to work: mostly what is wrong or wanted today
    CHAT = auto()
    CORRECTION = auto()  # the person objected, or the agent owned up
    REFUSAL = auto()  # typed to stop a tool call
    MANUAL = auto()  # a long document, which explains more than it lays down
    DOCUMENT = auto()
    NOTE = auto()  # a list item in a short document


WRITTEN = (Setting.MANUAL, Setting.DOCUMENT, Setting.NOTE)
# The least odds that a sentence lasts.
BAR = {
    Setting.BRIEF: 0.85,
    Setting.TASK: 0.6,
    Setting.WORK: 0.75,
    Setting.COMPANY: 0.88,
    Setting.OPENING: 0.65,
    Setting.CHAT: 0.38,
    Setting.CORRECTION: 0.22,
    Setting.REFUSAL: 0.25,
    Setting.MANUAL: 0.8,
    Setting.DOCUMENT: 0.6,
    Setting.NOTE: 0.2,
}


def settings(turns: list[Turn]) -> Iterator[tuple[int, Setting]]:
    """The number and the setting of each turn that a person wrote."""
    # On a subagent's thread the "person" is the agent that started it.
    written = [n for n, turn in enumerate(turns) if turn.role in (Role.HUMAN, Role.DOCUMENT) and not turn.thread]
    usual = Setting.WORK if is_coding(turns) else Setting.CHAT
    if len(written) > FEW_TURNS and all(turn.role == Role.HUMAN for turn in turns):
        usual = Setting.COMPANY
    for number, following in pairwise([*written, len(turns)]):
        if MEMORY_MARKER not in turns[number].text:
            found = _setting(turns, number, written[0], turns[number + 1 : following]) or usual
            yield number, usual if usual == Setting.WORK and found in (Setting.OPENING, Setting.CORRECTION) else found


def is_licence(turns: list[Turn]) -> bool:
    return any(turn.role == Role.DOCUMENT and cues.LICENCE.search(" ".join(turn.text.split())) for turn in turns)


def is_coding(turns: list[Turn]) -> bool:
    return sum(map(_writes_code, turns)) >= MANY_EDITS


def _setting(turns: list[Turn], number: int, first: int, answer: list[Turn]) -> Setting | None:
    turn = turns[number]
    if turn.role == Role.DOCUMENT:
        if len(turns) > LONGEST_NOTES:
            return Setting.MANUAL
        return Setting.NOTE if BULLET.match(turn.text) else Setting.DOCUMENT
    if len(turn.text) > LONGEST_CHAT:
        return Setting.BRIEF
    if is_refusal(turns, number):
        return Setting.REFUSAL
    if any(map(_writes_code, answer)):
        return Setting.TASK
    if any(each.role == Role.AGENT and (len(each.text) > LONGEST_REPLY or "```" in each.text) for each in answer):
        return Setting.WORK
    if number == first and any(each.role == Role.TOOL_CALL for each in answer):
        return Setting.OPENING
    replies = [each for each in answer if each.role != Role.INJECTED]
    objects = number > first and turns[number - 1].role == Role.AGENT and cues.OBJECTION.match(turn.text)
    concedes = replies and replies[0].role == Role.AGENT and cues.CONCESSION.match(replies[0].text)
    return Setting.CORRECTION if objects or concedes else None


def _writes_code(turn: Turn) -> bool:
    return is_edit(turn) or (turn.role == Role.AGENT and ">>>>>>> REPLACE" in turn.text)
