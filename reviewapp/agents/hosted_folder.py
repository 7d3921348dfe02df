"""One store's folder in a Managed Agents memory store, and the requests that change it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memoryapp.core.errors import DreamdeskError
from memoryapp.core.text import count

if TYPE_CHECKING:  # the SDK is slow to load
    from anthropic import Anthropic
    from anthropic.types.beta.memory_stores import BetaManagedAgentsMemory

REFUSED = (400, 409, 413, 422, 507)  # the statuses that say no to this very write, and not to the key or for now


@dataclass
class Pushed:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    redacted: int = 0  # earlier versions


@dataclass
class HostedFolder:
    client: "Anthropic"
    store_id: str
    prefix: str
    done: Pushed = field(default_factory=Pushed)
    _memories: dict[str, "BetaManagedAgentsMemory"] = field(default_factory=dict)  # by path

    def read(self, *, with_text: bool) -> Mapping[str, "BetaManagedAgentsMemory"]:
        """Lists what is there. It comes before `clear` and `fill`."""
        memories = self.client.beta.memory_stores.memories
        if with_text:
            listed = memories.list(self.store_id, path_prefix=self.prefix, view="full")
        else:
            listed = memories.list(self.store_id, path_prefix=self.prefix, limit=100)
        self._memories = {memory.path: memory for memory in listed if memory.type == "memory"}
        return self._memories

    def clear(self, wanted: Mapping[str, str]) -> None:
        """Leaves no text but the wanted, in the pages or in their earlier versions. It needs no room."""
        try:
            for path in sorted(self._memories.keys() - wanted.keys()):
                self._delete(path)
            for path in sorted(self._memories):
                if self._memories[path].content_sha256 != hashlib.sha256(wanted[path].encode()).hexdigest():
                    self._replace(path, wanted[path])
        finally:
            self._redact_earlier_versions()

    def fill(self, wanted: Mapping[str, str]) -> None:
        """Adds the pages that are missing."""
        from anthropic import APIStatusError

        missing = sorted(wanted.keys() - self._memories.keys())
        for path in missing:
            try:
                self.client.beta.memory_stores.memories.create(self.store_id, path=path, content=wanted[path])
            except APIStatusError as error:
                if error.status_code not in REFUSED:
                    raise
                raise DreamdeskError(
                    f"Managed Agents answered {error.status_code} to a new page in {self.store_id}, which may be full. "
                    f"It lacks {count(len(missing) - len(self.done.created), 'page')}, and holds nothing that is no "
                    "longer served. Make room there, or push less with --profile."
                ) from None
            self.done.created.append(path)

    def _delete(self, path: str) -> None:
        self.client.beta.memory_stores.memories.delete(self._memories[path].id, memory_store_id=self.store_id)
        del self._memories[path]
        self.done.deleted.append(path)

    def _replace(self, path: str, text: str) -> None:
        """Rewrites a page, or deletes it if that fails, since its old text must not stay."""
        from anthropic import APIStatusError

        memories = self.client.beta.memory_stores.memories
        try:
            self._memories[path] = memories.update(self._memories[path].id, memory_store_id=self.store_id, content=text)
        except APIStatusError as error:
            if error.status_code not in REFUSED:
                raise
            self._delete(path)
        else:
            self.done.updated.append(path)

    def _redact_earlier_versions(self) -> None:
        """Redacts what the memory store keeps of replaced and deleted pages, which may have been erased since."""
        versions = self.client.beta.memory_stores.memory_versions
        current = {memory.memory_version_id for memory in self._memories.values()}
        for version in list(versions.list(self.store_id, limit=100)):
            if (version.path or "").startswith(self.prefix) and version.id not in current:
                versions.redact(version.id, memory_store_id=self.store_id)
                self.done.redacted += 1
