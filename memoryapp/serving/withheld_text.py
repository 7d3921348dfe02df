"""The words of approved sessions that agents may not read: those behind claims that are not in memory."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import PurePosixPath

from memoryapp.core.entry_state import EntryState, Page
from memoryapp.core.enums import CURRENT, Kind, Status
from memoryapp.core.hashed_phrases import Finder, Span
from memoryapp.core.prompt_injection import Relays
from memoryapp.core.text import Phrases
from memoryapp.core.transcripts import Role
from memoryapp.models import EntryRevision, Evidence, Source, Store, Turn, id_batches
from memoryapp.privacy import blocklist
from memoryapp.privacy.wording import mentions
from memoryapp.rows.revisions import latest
from memoryapp.serving.visibility import LIVE, View, current_in

WITHHELD = "[withheld]"
CODE = re.compile(r"`([^`\n]+)`")
GOES_ON = re.compile(r"[-_./:]?\w")  # `deploy billing` is not what `deploy billing-api` says
CITED_BY = tuple(f"entryrevisions__{name}" for name in ("entry", "status", "valid_from", "valid_to"))


class Masks:
    """Finds and masks withheld words. It reads the store once, so it must not outlive a decision, dream or block."""

    def __init__(self, store: Store, view: View = LIVE) -> None:
        self._store, self._view = store, view
        self._unapproved: dict[int, Phrases] = {}
        self._replaced: dict[int, Phrases] = {}
        self._relays: dict[int, Relays] = {}

    def spans(self, texts: Sequence[tuple[int, str]]) -> list[list[Span]]:
        """Finds the withheld spans of texts, each with its source. Words are matched, so a repeat is found too."""
        self._read({source for source, _ in texts} - self._unapproved.keys())
        blocked = self._blocked.spans_in([text for _, text in texts]) if self._blocked else {}
        return [_merged([*self._found(source, text), *blocked.get(at, ())]) for at, (source, text) in enumerate(texts)]

    def spans_in_turns(self, turns: Sequence[Turn]) -> list[list[Span]]:
        """Finds the withheld spans of turns, and also where the agent passes on a planted instruction."""
        for source in {turn.source_id for turn in turns} - self._relays.keys():
            self._relays[source] = Relays(partial(_texts_by, source))
        return [
            _merged([*found, *self._relays[turn.source_id].spans(turn.text, turn.role)])
            for turn, found in zip(turns, self.spans([(turn.source_id, turn.text) for turn in turns]), strict=True)
        ]

    def applied(self, entries: Sequence[EntryState]) -> list[EntryState]:
        self._read(
            {pk for entry in entries if entry.kind == Kind.SESSION for pk in entry.sources} - set(self._unapproved)
        )
        return [self._summary(entry) if entry.kind == Kind.SESSION else self._claim(entry) for entry in entries]

    def page_names(self, pages: Sequence[Page]) -> list[Page]:
        """Masks the names of sessions' pages, whose paths end in their sources' ids."""
        pages = [page for page in pages if PurePosixPath(page.path).stem.isdecimal()]
        named = [(int(PurePosixPath(page.path).stem), page.name) for page in pages]
        masked = []
        for page, (source, name), found in zip(pages, named, self.spans(named), strict=True):
            parts = self._mentions([source])
            name = _withheld(name, [*found, *(parts.spans(name) if parts else ())])
            masked.append(page if name == page.name else Page(page.path, name, name))
        return masked

    def _mentions(self, sources: Iterable[int], own: Collection[int] = ()) -> Finder | None:
        """Finds even parts of refused quotes, which a summary cuts short. An edited one may cite its `own` old ones."""
        refused = [quote for source in sources for pk, quote in self._refused.get(source, ()) if pk not in own]
        return mentions(self._store, refused) if refused else None

    def _found(self, source: int, text: str) -> list[Span]:
        commands = self._replaced[source].spans(text) if source in self._replaced else []
        whole = (span for span in commands if not GOES_ON.match(text, span[1]))
        return [*self._unapproved[source].spans(text), *self._kept_out.spans(text), *whole]

    def _claim(self, entry: EntryState) -> EntryState:
        if not any(cited.id in self._turned_down for cited in entry.evidence):
            return entry
        quotes = (
            replace(cited, quote=WITHHELD) if cited.id in self._turned_down else cited for cited in entry.evidence
        )
        return replace(entry, evidence=tuple(quotes))

    def _summary(self, entry: EntryState) -> EntryState:
        parts = self._mentions(entry.sources, {cited.id for cited in entry.evidence})

        def masked(text: str) -> str:
            found = [*self.spans([(source, text) for source in entry.sources]), parts.spans(text) if parts else []]
            return _withheld(text, (span for spans in found for span in spans))

        return replace(
            entry,
            text=masked(entry.text),
            subject=masked(entry.subject),
            episodes=tuple(map(masked, entry.episodes)),
            evidence=tuple(replace(cited, quote=masked(cited.quote)) for cited in entry.evidence),
        )

    def _read(self, sources: Collection[int]) -> None:
        if not sources:
            return
        ids, pending = list(sources), self._view.pending
        version = self._view.version or self._store.version
        behind: dict[bool, dict[int, set[str]]] = {True: defaultdict(set), False: defaultdict(set)}
        for batch in id_batches(ids):
            evidence = Evidence.objects.filter(source__in=batch)
            for source, quote, entry, status, since, until in evidence.values_list("source", "quote", *CITED_BY):
                is_served = status in CURRENT and since <= version < (until or math.inf) and entry not in self._unserved
                behind[is_served][source].add(quote)
            if self._replaced_commands:
                projects = Source.objects.filter(pk__in=batch).values_list("pk", "project")
                self._replaced |= {source: self._replaced_in(project) for source, project in projects}
        for cited in (cited for entry in pending if entry.is_current for cited in entry.evidence):
            behind[True][cited.source].add(cited.quote)
        self._unapproved |= {source: Phrases(behind[False][source] - behind[True][source]) for source in ids}

    def _replaced_in(self, project: str) -> Phrases:
        near = ("", project.casefold())
        return Phrases(command for its, command in self._replaced_commands if its in near or not project)

    @cached_property
    def _replaced_commands(self) -> set[tuple[str, str]]:
        """The superseded commands with their projects. Any session may have used one, quoted or not."""
        rows = EntryRevision.objects.at(self._view.version or self._store.version).filter(store=self._store)
        old = list(rows.filter(status=Status.SUPERSEDED, text__contains="`").values_list("project", "text"))
        old += [(entry.project, entry.text) for entry in self._view.pending if entry.status == Status.SUPERSEDED]
        commands = {(its.casefold(), code) for its, text in old for code in CODE.findall(text) if " " in code.strip()}
        if not commands:
            return commands
        current = current_in(self._store, self._view).exclude(kind=Kind.SESSION).filter(text__contains="`")
        now = [
            (its, text) for pk, its, text in current.values_list("entry", "project", "text") if pk not in self._unserved
        ]
        now += [(entry.project, entry.text) for entry in self._view.pending if entry.is_current]
        standing: dict[str, str] = defaultdict(str)
        for its, text in now:
            standing[its.casefold()] += f"{text}\n"
        return {(its, code) for its, code in commands if code not in standing[its] and code not in standing[""]}

    @cached_property
    def _unserved(self) -> set[int]:
        """Entries whose stored state is not what counts."""
        return {*self._store.withholdings.values_list("entry", flat=True), *(entry.id for entry in self._view.pending)}

    @cached_property
    def _turned_down(self) -> set[int]:
        return set(Evidence.objects.filter(source__store=self._store, is_turned_down=True).values_list("pk", flat=True))

    @cached_property
    def _refused(self) -> dict[int, list[tuple[int, str]]]:
        """By source, the id and words of each quote whose claim was turned down or forgotten."""
        forgotten = latest(self._store).filter(status=Status.FORGOTTEN).exclude(kind=Kind.SESSION)
        turned_down = Evidence.objects.filter(source__store=self._store, is_turned_down=True)
        found = defaultdict(list)
        for rows in (turned_down, Evidence.objects.filter(entryrevisions__in=forgotten)):
            for source, pk, quote in rows.values_list("source", "pk", "quote"):
                found[source].append((pk, quote))
        return found

    @cached_property
    def _kept_out(self) -> Phrases:
        """The refused quotes, which are withheld in every session of the store."""
        return Phrases({quote for quotes in self._refused.values() for _, quote in quotes})

    @cached_property
    def _blocked(self) -> Finder:
        return blocklist.finder(self._store)


def mask_summaries(store: Store, entries: Sequence[EntryState]) -> list[EntryState]:
    """Takes unapproved words out of summaries, and what a reviewer edited out from the quotes of any entry."""
    return Masks(Store.objects.get(pk=store.pk)).applied(entries)


def _withheld(text: str, spans: Iterable[Span]) -> str:
    for start, end in reversed(_merged(spans)):
        text = text[:start] + WITHHELD + text[end:]
    return text


def _texts_by(source: int, roles: tuple[Role, ...]) -> Iterable[str]:
    return Turn.objects.filter(source=source, role__in=roles).values_list("text", flat=True)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
