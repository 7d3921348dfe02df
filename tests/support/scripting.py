"""Dreams in which the analyzer is scripted, and all after it is real. See the `night` fixture."""

from memoryapp.core.enums import Kind
from memoryapp.core.transcripts import Role
from memoryapp.rows.revisions import list_entries
from workers.claims.claim import Claim, Hints, Quote


def scripted_claims(transcript, first_unread):
    """Each "kind[ subject][ +hint…]: text[ // episode]" is a claim, whoever says it, and a title is a summary."""
    claims = []
    for number, turn in enumerate(transcript.turns):
        head, _, said = turn.text.partition(": ")
        kind, *words = head.split() or [""]
        if number >= first_unread and kind in tuple(Kind):
            text, *episodes = said.split(" // ")
            flags = [word[1:] for word in words if word[0] == "+"]
            hints = {f"is_{flag}": True for flag in flags if flag != "bundle"} | {"bundle": "b" * ("bundle" in flags)}
            subject = " ".join(word for word in words if word[0] != "+")
            claims.append(Claim(Kind(kind), text, (Quote(number, said),), subject, "", tuple(episodes), Hints(**hints)))
    if transcript.title and transcript.turns[-1].role == Role.AGENT:
        quote = Quote(len(transcript.turns) - 1, transcript.turns[-1].text)
        claims.append(Claim(Kind.SESSION, transcript.title, (quote,), "A session"))
    return claims


def memory(store):
    return {entry.text: entry.status for entry in list_entries(store, with_past=True)}


def ops(changes):
    return [change.op for change in changes]
