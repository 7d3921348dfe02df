"""An agent's use cases. Every way in ends here, so each keeps to the profile and is logged alike."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from memoryapp import recall as recalling
from memoryapp.access.permissions import Actor, Grant, Right, require
from memoryapp.accounts import tokens
from memoryapp.core.entry_state import EntryState
from memoryapp.core.errors import Forbidden, NotFound
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.ingest import suggestions
from memoryapp.ingest.json_shapes import report_json
from memoryapp.ingest.project_names import ProjectNames
from memoryapp.models import ProfileEdit, Store, Token
from memoryapp.serving import served_pages
from memoryapp.serving.json_shapes import entry_json
from memoryapp.serving.profiles import DEFAULT, find_profile, scope_of
from memoryapp.serving.read_log import log_read
from memoryapp.serving.served_pages import ServedPages, served_entries
from memoryapp.serving.visibility import Scope, size_of
from memoryapp.wiki.render import INDEX
from reviewapp.agents.contract import DEFAULT_MATCHES, Json
from reviewapp.agents.opening import opening_note
from reviewapp.auditing import traces

CONTINUED = re.compile(r"\.\d+\.md$")


@dataclass(frozen=True)
class LocalMemory:
    store: Store
    actor: Actor
    profile: ProfileEdit

    @classmethod
    def of_token(cls, token: Token) -> "LocalMemory":
        return cls(
            token.store, tokens.actor_of(token), find_profile(token.store, token.profile.name, token.pinned_edit)
        )

    @classmethod
    def on_this_machine(cls, store: Store, profile: str = DEFAULT) -> "LocalMemory":
        """Opens memory with an agent's rights and no token, for whoever can open the data folder."""
        actor = Actor("agent", grant=Grant(store.pk, tokens.TOKEN_RIGHTS[Token.Role.AGENT]))
        return cls(store, actor, find_profile(store, profile))

    def recall(
        self, query: str, *, top: int | None = None, budget: int | None = None, deep: bool = False, project: str = ""
    ) -> tuple[list[Json], str]:
        if deep and not self.profile.allows_deep:
            raise Forbidden(f"The profile {self.profile.profile.name} does not allow deep recall. Ask without it.")
        found = recalling.recall(
            self.store,
            query,
            top=self.profile.top if top is None else top,
            budget=self.profile.budget if budget is None else budget,
            deep=deep,
            project=self._project(project) or None,
            scope=self._scope(),
            actor=self.actor,
        )
        return [entry_json(entry) for entry in found], recalling.notice()

    def list_pages(self, under: str = "", *, project: str = "") -> list[Json]:
        served = ServedPages(self.store, self._scope(project), reader=self.actor)
        return [
            {
                "path": page.path,
                "name": page.name,
                "description": page.description,
                "entries": len(served.entries[page.path]),
                "origin": MEMORY_MARKER,
            }
            for page in served.pages(under.lstrip("/"))
            if not page.moved_to
        ]

    def read_page(self, path: str, *, project: str = "") -> Json:
        """Reads a page, whose path may be spelt as a [[link]] spells it."""
        served = ServedPages(self.store, self._scope(project), reader=self.actor)
        name = path.strip("[]/ ").removesuffix(".md") + ".md"
        page = CONTINUED.sub(".md", name)
        text = served.files(page).get(name)
        if text is None:
            raise NotFound(f"There is no such page. Read {INDEX}, or list the pages, to see what there is.")
        entry_ids = served.entries[page]
        log_read(self.store, self.actor, entry_ids, len(text))
        return {"path": name, "text": text, "entries": entry_ids, "origin": MEMORY_MARKER}

    def grep(
        self, pattern: str, *, under: str = "", project: str = "", limit: int = DEFAULT_MATCHES, offset: int = 0
    ) -> Json:
        scope = self._scope(project)
        matching = served_pages.grep(self.store, scope, pattern, under.lstrip("/"), self.actor)
        found = served_entries(self.store, scope, matching[offset : offset + limit], self.actor)
        self._log(found, pattern)
        return {"items": [entry_json(entry) for entry in found], "count": len(matching)}

    def trace(self, entry: int) -> Json:
        found = self._entry(entry)
        self._log([found])
        history = [  # and nothing that a reviewer wrote
            {"action": step.action, "actor": step.actor, "at": step.at.isoformat(), "version": step.version}
            for step in traces.trace(self.store, entry)
        ]
        return {"entry": entry_json(found), "history": history}

    def opening_note(self, *, project: str = "") -> Json:
        text, entry_ids = opening_note(self.store, self._scope(project), self.actor.user)
        if text:
            log_read(self.store, self.actor, entry_ids, len(text))
        return {"text": text, "origin": MEMORY_MARKER}

    def suggest(self, text: str, *, kind: str = "", subject: str = "", project: str = "") -> Json:
        project = self._project(project) or (self.profile.projects[0] if len(self.profile.projects) == 1 else "")
        source = suggestions.suggest(self.store, text, actor=self.actor, kind=kind, subject=subject, project=project)
        return {"source": source, "message": "It goes to the next review, and is not in memory until approved."}

    def feedback(self, entry: int, verdict: str, *, note: str = "") -> Json:
        given = suggestions.give_feedback(self.store, self._entry(entry), verdict, actor=self.actor, note=note)
        return {"source": given.source_id, "message": "The next dream takes it up. Memory is unchanged until then."}

    def hand_in(self, stream: BinaryIO, name: str, *, incognito: bool = False, project: str = "") -> Json:
        from memoryapp.ingest.files import Ingestion  # the readers are slow to load

        ingestion = Ingestion(self.store, self.actor, incognito, project)
        ingestion.add_stream(stream, name)
        return report_json(ingestion.report)

    def project_in(self, folder: Path) -> str:
        return ProjectNames(self.store).at(folder)

    def _project(self, asked: str) -> str:
        """Returns a project's name, also when asked by its remote's URL, as a hook on another machine does."""
        return ProjectNames(self.store).named(asked).name

    def _scope(self, project: str = "") -> Scope:
        """Returns the profile's scope, kept to one project if that is asked for. Asking never widens it."""
        require(self.actor, self.store, Right.READ)
        scope = scope_of(self.profile)
        if not project:
            return scope
        project = self._project(project)
        # No project has an empty name, so that leaves the global entries alone.
        return replace(scope, projects=(project if Scope(scope.projects).admits(project, "", "") else "",))

    def _entry(self, entry_id: int) -> EntryState:
        if found := served_entries(self.store, self._scope(), [entry_id], self.actor):
            return found[0]
        raise NotFound(f"Memory has no entry {entry_id}. Use an id that recall or grep gave.")

    def _log(self, entries: list[EntryState], question: str = "") -> None:
        log_read(self.store, self.actor, [entry.id for entry in entries], sum(map(size_of, entries)), question)
