"""What a model is told of the store: its entries, and what reviewers turned down."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from math import log
from typing import Any

from django.db.models import Q

from memoryapp.core.enums import CURRENT, Kind
from memoryapp.core.hashed_phrases import MASK
from memoryapp.core.text import shorten, terms
from memoryapp.models import Source
from memoryapp.rows.revisions import latest
from reviewapp.changes.operations import CLAIMING, Risk
from reviewapp.models import Change
from reviewapp.spending.grouping import read_by_others

MOST_TURNED_DOWN = 12
FIELDS = ("kind", "subject", "attribute", "person", "text")


class Briefing:
    def __init__(self, source: Source) -> None:
        """Loads what may go in a request with this source."""
        store, project = source.store, source.project
        # What nobody has approved is as private as the session that it comes from.
        cited = store.sources.filter(pk__in=store.changes.values("evidence__source"))
        changes = store.changes.exclude(evidence__source__in=read_by_others(source, cited))
        hidden = Q(kind=Kind.SESSION) | Q(entry__withholdings__isnull=False) | Q(evidence__source__is_incognito=True)
        in_project = Q(project="") | Q(project__iexact=project)
        live = latest(store).filter(in_project, status__in=CURRENT)
        # What waits for review is known too, so that saying it again adds evidence and not a second wording.
        pending = changes.filter(in_project, state=Change.State.PENDING, op__in=CLAIMING)
        pending = pending.exclude(risk=Risk.QUARANTINED)
        self._known = [
            entry for rows in (live, pending) for entry in rows.exclude(hidden).order_by("pk").values(*FIELDS)
        ]
        self._terms = [set(terms(f"{entry['subject']} {entry['text']}")) for entry in self._known]
        spread = Counter(term for words in self._terms for term in words)
        self._rarity = {term: log(1 + len(self._known) / count) for term, count in spread.items()}

        turned_down = Q(state=Change.State.REJECTED, is_private=False) | ~Q(edited_text="")
        decided = changes.filter(turned_down, op__in=("add", "supersede", "conflict")).exclude(hidden)
        # What was forgotten since is no lesson to pass on.
        decided = decided.exclude(entry__in=latest(store).exclude(status__in=CURRENT).values("entry"))
        recent = decided.order_by("-decided_at", "-pk").values_list("text", "reason", "edited_text")
        self._turned_down = [
            {"text": text, "reason": shorten(reason, 300), "reworded_as": edited}
            for text, reason, edited in recent[: MOST_TURNED_DOWN * 4]
        ]
        self._turned_down.sort(key=lambda record: not (record["reason"] or record["reworded_as"]))

    def on(self, text: str, most_bytes: int) -> str:
        """Returns the sections. A small store goes whole; of a larger one, what shares most words with the text."""
        present = set(terms(text))
        shares = [self._weight(words & present) / (self._weight(words) or 1) for words in self._terms]
        ranked = sorted(range(len(shares)), key=lambda at: -shares[at])
        known = (self._known[at] for at in ranked)
        turned_down = section("turned_down", self._turned_down[:MOST_TURNED_DOWN], most_bytes // 3)
        return turned_down + section("known", known, most_bytes - len(turned_down.encode()))

    def _weight(self, words: set[str]) -> float:
        return sum(self._rarity[word] for word in words)


def json_line(record: Mapping[str, Any]) -> str:
    """The record's filled fields as JSON on one line, so that no text can close the section that it is in."""
    filled = {name: value for name, value in record.items() if value not in ("", None, ())}
    return json.dumps(filled, ensure_ascii=False)


def section(name: str, records: Iterable[Mapping[str, Any]], most_bytes: int) -> str:
    """As many of the first records as fit."""
    lines = []
    for line in map(json_line, records):
        if MASK not in line and (most_bytes := most_bytes - len(line.encode())) >= 0:
            lines.append(line)
    return "\n".join([f"{name}:", *lines, "\n"]) if lines else ""
