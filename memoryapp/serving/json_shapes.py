"""The JSON shapes that programs depend on. Fields may be added, but never removed or renamed."""

from typing import Any

from memoryapp.core.entry_state import Citation, EntryState
from memoryapp.core.enums import Status
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.models import Source
from memoryapp.serving.visibility import Passage

Json = dict[str, Any]


def source_json(source: Source, state: str = "", *, in_full: bool = False) -> Json:
    """Describes a source. Agents get this too, so what a hold keeps of an incognito one needs `in_full`."""
    if source.is_incognito and not in_full:
        source = Source(pk=source.pk, external_id=source.external_id, format=source.format, is_incognito=True)
    return {
        "id": source.pk,
        "external_id": source.external_id,
        "format": source.format,
        "turns": source.turn_count,
        "human_turns": source.human_turns,
        "state": state or source.state,
        "title": source.title,
        "project": source.project or None,
        "person": source.person or None,
        "outcome": source.outcome or None,
        "started_at": source.started_at and source.started_at.isoformat(),
        "date_from_file": source.date_from_file,
        "skipped_records": source.skipped_records,
    }


def evidence_json(cited: Citation) -> Json:
    return {name: getattr(cited, name) for name in ("source", "external_id", "turn", "quote", "start", "end")}


def entry_json(entry: EntryState | Passage) -> Json:
    if isinstance(entry, Passage):
        turn = entry.turn
        own: Json = {"id": f"passage-{turn.pk}", "kind": "passage", "status": Status.ACTIVE}
        own |= {"untrusted": True, "role": turn.role, "trust": None, "disputes": None, "links": []}
        project, person, observed_at = turn.source.project, turn.speaker, turn.at
    else:
        own = {"id": entry.id, "kind": entry.kind, "status": entry.status}
        own |= {
            "untrusted": False,
            "role": None,
            "trust": entry.trust.name.lower(),
            "disputes": entry.counterpart if entry.status == Status.CONFLICT else None,
            "links": [{"relation": link.relation, "entry": link.entry} for link in entry.links],
        }
        project, person, observed_at = entry.project, entry.person, entry.observed_at
    return own | {
        "text": entry.text,
        "page": entry.page,
        "project": project or None,
        "person": person or None,
        "observed_at": observed_at.isoformat(),
        "episodes": list(entry.episodes),
        "evidence": [evidence_json(cited) for cited in entry.evidence],
        "origin": MEMORY_MARKER,
    }
