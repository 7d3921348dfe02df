"""The role under which each turn is stored, which is what its words are trusted by."""

from collections.abc import Iterable

from memoryapp.core.transcripts import Role, Transcript
from memoryapp.readers.echoes import echoes
from memoryapp.readers.network import fetched_turns


def stored_roles(transcript: Transcript, exported_to: Iterable[str]) -> list[Role]:
    """Returns the role to store for each turn. Its reader's role must never change: the turn is known again by it."""
    roles = [Role.OUTSIDE if transcript.is_outside else turn.role for turn in transcript.turns]
    for index in fetched_turns(transcript.turns):
        roles[index] = Role.OUTSIDE
    for index in echoes(transcript, exported_to):
        roles[index] = Role.INJECTED
    return roles
