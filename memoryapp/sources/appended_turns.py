"""The turn rows that a new copy of a source calls for. A turn that a dream has taken never changes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

from memoryapp.core.off_record import NOTES
from memoryapp.core.text import shorten
from memoryapp.core.transcripts import DOCUMENT, Role, Transcript
from memoryapp.ingest.staging import NewTurn
from memoryapp.models import Source, Turn
from memoryapp.readers.roles import stored_roles
from memoryapp.redaction import MARKER

LONGEST_LABEL = 200
labels_of = attrgetter("speaker", "tool", "call_id", "thread")


@dataclass
class Growth:
    added: list[NewTurn] = field(default_factory=list)
    mended: list[Turn] = field(default_factory=list)


def label(text: str) -> str:
    return shorten(" ".join(text.split()), LONGEST_LABEL)


def grow(
    source: Source,
    transcript: Transcript,
    digests: list[str],
    unseen: list[int],
    clean: Mapping[str, str],
    file_date: datetime,
    exported_to: Iterable[str],
    *,
    is_rewinding: bool,
) -> Growth:
    texts = [clean[turn.text] for turn in transcript.turns]
    new = {index: texts[index] for index in unseen}
    growth = Growth()
    roles = stored_roles(transcript, exported_to)
    if source.turn_count:
        growth.mended = _more_redacted(source, dict(zip(digests, texts, strict=True)))
    if source.turn_count and not is_rewinding:  # a prompt that was reworded is not one that was cut
        growth.mended += _complete_cut_turn(source, transcript, digests, roles, new)

    is_document = transcript.format == DOCUMENT
    # A document's own date says when it was begun, and not when a paragraph was added.
    at = file_date if is_document and source.turn_count else transcript.first_date or file_date
    for number, (index, text) in enumerate(new.items(), source.turn_count):
        turn = transcript.turns[index]
        at = turn.at or at
        labels = [raw and label(clean[raw]) for raw in labels_of(turn)]
        growth.added.append(NewTurn(at, number, digests[index], roles[index].value, turn.is_error, text, *labels))
    return growth


def _more_redacted(source: Source, texts: Mapping[str, str]) -> list[Turn]:
    """A new turn can show that a word in an earlier one was a secret."""
    mended = []
    for turn in source.turns.filter(number__gte=source.turns_taken).iterator():
        text = texts.get(turn.digest, turn.text)
        if len(MARKER.findall(text)) > len(MARKER.findall(turn.text)) or (text in NOTES and text != turn.text):
            turn.text = text
            mended.append(turn)
    return mended


def _complete_cut_turn(
    source: Source, transcript: Transcript, digests: list[str], roles: list[Role], new: dict[int, str]
) -> list[Turn]:
    """A text file read while it is written can end inside a turn. Takes out of `new` what is stored of that turn."""
    index, text = next(iter(new.items()))
    stored = source.turns.filter(number=index, role=roles[index]).first()
    if stored is None or stored.digest in digests:
        return []
    is_last, copy_ends_here = index == source.turn_count - 1, index == len(digests) - 1
    if copy_ends_here and stored.text.startswith(text):  # this copy is the one that is cut
        del new[index]
    elif is_last and index >= source.turns_taken and (text.startswith(stored.text) or stored.text.startswith(text)):
        stored.text, stored.digest = new.pop(index), digests[index]
        return [stored]
    elif (
        is_last and text.startswith(stored.text) and text[len(stored.text) :].strip() and transcript.format != DOCUMENT
    ):
        new[index] = text[len(stored.text) :].strip()
    return []
