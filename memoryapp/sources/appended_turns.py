"""The turn rows that a new copy of a source calls for. A turn that a dream has taken never changes."""

from collections.abc import Mapping
from datetime import UTC, datetime
from operator import attrgetter
from typing import NamedTuple

from memoryapp.core.local_time import own_offset
from memoryapp.core.off_record import NOTES
from memoryapp.core.text import shorten
from memoryapp.core.transcripts import DOCUMENT, Role, Transcript
from memoryapp.models import Source, Turn
from memoryapp.redaction.spans import MARKER

LONGEST_LABEL = 200
labels_of = attrgetter("speaker", "tool", "call_id", "thread")


class NewTurn(NamedTuple):
    at: datetime
    utc_offset: int | None
    number: int
    digest: str
    role: str
    is_error: bool
    text: str
    speaker: str
    tool: str
    call_id: str
    thread: str


class Copy(NamedTuple):
    """A transcript, with what has been worked out for each of its turns."""

    transcript: Transcript
    digests: list[str]
    roles: list[Role]
    clean: Mapping[str, str]  # the redacted form of each text


def label(text: str) -> str:
    return shorten(" ".join(text.split()), LONGEST_LABEL)


def grow(
    source: Source, copy: Copy, unseen: list[int], file_date: datetime, *, is_rewinding: bool
) -> tuple[list[NewTurn], list[Turn]]:
    """Returns the turns to add to the source, and the stored ones whose text this copy mends."""
    transcript, digests, roles, clean = copy
    texts = [clean[turn.text] for turn in transcript.turns]
    new = {index: texts[index] for index in unseen}
    added, mended = [], []
    if source.turn_count:
        mended = _more_redacted(source, dict(zip(digests, texts, strict=True)))
    if source.turn_count and not is_rewinding:  # a prompt that was reworded is not one that was cut
        mended += _complete_cut_turn(source, copy, new)

    is_document = transcript.format == DOCUMENT
    # A document's own date says when it was begun, and not when a paragraph was added.
    at = file_date if is_document and source.turn_count else transcript.first_date or file_date
    for number, (index, text) in enumerate(new.items(), source.turn_count):
        turn = transcript.turns[index]
        at = turn.at or at
        # Some files give the offset once, at their head, and then every time in UTC.
        offset = own_offset(at) if at.tzinfo is not UTC else own_offset(transcript.first_date) or None
        labels = [raw and label(clean[raw]) for raw in labels_of(turn)]
        added.append(NewTurn(at, offset, number, digests[index], roles[index].value, turn.is_error, text, *labels))
    return added, mended


def _more_redacted(source: Source, texts: Mapping[str, str]) -> list[Turn]:
    """Returns the untaken turns that this copy redacts further, as when a new turn shows a word to be a secret."""
    mended = []
    for turn in source.turns.filter(number__gte=source.turns_taken).iterator():
        text = texts.get(turn.digest, turn.text)
        if len(MARKER.findall(text)) > len(MARKER.findall(turn.text)) or (text in NOTES and text != turn.text):
            turn.text = text
            mended.append(turn)
    return mended


def _complete_cut_turn(source: Source, copy: Copy, new: dict[int, str]) -> list[Turn]:
    """Takes out of `new` what is stored of a turn that was cut, as when a text file is read while it is written."""
    transcript, digests, roles, _ = copy
    index, text = next(iter(new.items()))
    stored = source.turns.filter(number=index, role=roles[index]).first()
    if stored is None or stored.digest in digests:
        return []
    is_last = index == source.turn_count - 1
    copy_ends_here = index == len(digests) - 1
    if copy_ends_here and stored.text.startswith(text):  # this copy is the one that is cut
        del new[index]
    elif is_last and index >= source.turns_taken and (text.startswith(stored.text) or stored.text.startswith(text)):
        stored.text, stored.digest = new.pop(index), digests[index]
        return [stored]
    elif is_last and text.startswith(stored.text) and transcript.format != DOCUMENT:
        new[index] = text.removeprefix(stored.text).strip() or text
    return []
