"""Hands in an agent's finished sessions. While Dreamdesk is down it keeps their paths, and never their text."""

import hashlib
import io
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from memoryapp.core.errors import DreamdeskError, describe
from memoryapp.core.handoff_marker import OPENING, marked_turns
from memoryapp.core.transcripts import INCOGNITO_LINE, Role, Transcript
from memoryapp.ingest.project_detection import find_project
from memoryapp.readers import read
from reviewapp.agents.connection import DOWN, PROBLEM, WAITING, Connection, is_started_incognito
from reviewapp.agents.contract import Json
from reviewapp.agents.remote import RemoteMemory, Unavailable

if TYPE_CHECKING:
    from memoryapp.models import Store

# Empty files, named by a hash of a transcript's path.
SENT, EXCLUDED = "sent", "excluded"
TAG = "#incognito"
UPLOAD_SECONDS = 180


@dataclass
class Outbox:
    connection: Connection

    def deliver(self, finished: str) -> None:
        """Adds the session that has just finished, if one has, and sends all that wait."""
        folder = self.connection.folder
        for name in (WAITING, SENT, EXCLUDED):
            (folder / name).mkdir(exist_ok=True)
        # With nothing to add, it yields to whoever is at work, so that a server that hangs piles up no processes.
        with suppress(Timeout), FileLock(folder / "lock", timeout=-1 if finished else 0):
            (folder / PROBLEM).unlink(missing_ok=True)
            if finished:
                key = hashlib.sha256(os.fsencode(finished)).hexdigest()[:32]
                if is_started_incognito():
                    (folder / EXCLUDED / key).touch()
                self._attempt(key, {"path": finished}, send=False)
            for file in sorted((folder / WAITING).iterdir(), key=os.path.getmtime):
                self._attempt(file.name, json.loads(file.read_text() or "{}"), send=True)
            if (folder / DOWN).exists():
                self._remote.list_pages("-")  # asks for nothing, to see that it answers
                (folder / DOWN).unlink(missing_ok=True)

    def _attempt(self, key: str, item: Json, *, send: bool) -> None:
        """Queues or sends a session. It is read again each time, since it may have turned incognito meanwhile."""
        waiting, sent, excluded = (self.connection.folder / name / key for name in (WAITING, SENT, EXCLUDED))
        try:
            # Read once, so that what is sent is what was checked.
            content = Path(item["path"]).read_bytes() if "path" in item else b""
            sessions = list(read(io.BytesIO(content), Path(item["path"]).name)) if content else []
        except (DreamdeskError, OSError) as error:
            if not isinstance(error, FileNotFoundError):  # a session in which nothing was said has no file
                (self.connection.folder / PROBLEM).write_text(f"A session cannot be read: {describe(error)}")
            waiting.unlink(missing_ok=True)
            return
        is_marked = any(map(_is_incognito, sessions))
        logs = [(Path(item["path"]), content), *_subagent_logs(Path(item["path"]))] if sessions else []
        handoff_logs = [log for log in logs if _has_handoff_marker(*log)]
        if handoff_logs and self.connection.url:
            excluded.touch()  # it holds other sessions, which must not travel
        if sessions and (is_marked or excluded.exists()):
            excluded.touch()
            # The session's own mark takes back what an earlier ending sent. The variable only keeps out what is new.
            # A store on this machine may watch the log, in which the variable leaves no trace.
            must_tell = sent.exists() or not (is_marked or self.connection.url)
            item = {"format": sessions[0].format, "id": sessions[0].external_id} if must_tell else {}
            if item and not is_marked:
                item["until"] = datetime.now(UTC).isoformat()
            sessions = []
        if sessions or "id" in item:
            waiting.write_text(json.dumps(item))
            if not send:
                return
            if sessions:
                sent.touch()
                # One marked log tells the store to keep the session out, and the others must not get in before it.
                self._send_session(Path(item["path"]), sessions[0], handoff_logs[:1] or logs)
            elif "until" in item:
                self._send(_gap(item["format"], item["id"], item["until"]), Path("resumed.jsonl"), "", incognito=True)
            else:
                self._send(_withdrawal(item["format"], item["id"]), Path("excluded.jsonl"), "")
                sent.unlink(missing_ok=True)
        waiting.unlink(missing_ok=True)

    def _send_session(self, path: Path, session: Transcript, logs: list[tuple[Path, bytes]]) -> None:
        # A remote Dreamdesk cannot see this disk, where the session's repository is.
        project = self.connection.project or (find_project(session, path, {}).reference if self.connection.url else "")
        for log, content in logs:
            self._send(content, log, project)

    def _send(self, content: bytes, path: Path, project: str, *, incognito: bool = False) -> None:
        """Hands in one file. Raises only what may pass, so that one bad session does not hold up the others."""
        if self.connection.url:
            try:
                report = self._remote.hand_in(io.BytesIO(content), path.name, incognito=incognito, project=project)
            except Unavailable:
                raise
            except DreamdeskError as error:
                report = {"errors": [{"message": str(error)}]}
        else:
            store = self._store
            from memoryapp.access.permissions import OPERATOR
            from memoryapp.ingest.files import Ingestion
            from memoryapp.ingest.json_shapes import report_json
            from reviewapp.repository.projection import project as write_git

            ingestion = Ingestion(store, OPERATOR, incognito, project)
            ingestion.add_stream(io.BytesIO(content), str(path))
            write_git(store)
            report = report_json(ingestion.report)
        told = [f"{path} was refused: {problem['message']}" for problem in report["errors"]]
        told += [f"{path}: {problem['message']}" for problem in report.get("skipped", [])]
        if told := [*told[:1], *report.get("notices", [])]:
            with (self.connection.folder / PROBLEM).open("a") as file:
                file.write(" " * bool(file.tell()) + " ".join(told))

    @cached_property
    def _remote(self) -> RemoteMemory:
        return RemoteMemory(self.connection.url, self.connection.token, self.connection.store, UPLOAD_SECONDS)

    @cached_property
    def _store(self) -> "Store":
        return self.connection.open_store()


def _subagent_logs(path: Path) -> list[tuple[Path, bytes]]:
    return [(log, log.read_bytes()) for log in sorted((path.with_suffix("") / "subagents").rglob("*.jsonl"))]


def _has_handoff_marker(path: Path, content: bytes) -> bool:
    with suppress(DreamdeskError):  # the store will say what is wrong with it
        return OPENING.encode() in content and any(map(marked_turns, read(io.BytesIO(content), path.name)))
    return False


def _is_incognito(session: Transcript) -> bool:
    typed = (turn.text for turn in session.turns if turn.role in (Role.HUMAN, Role.COMMAND))
    return session.incognito or any(map(INCOGNITO_LINE.search, typed))


def _withdrawal(format: str, session_id: str) -> bytes:
    """Returns the same session in its own format, with nothing in it but the tag."""
    records: list[Json] = [{"type": "user", "sessionId": session_id, "message": {"role": "user", "content": TAG}}]
    if format == "codex":
        records = [
            {"type": "session_meta", "payload": {"id": session_id}},
            {"type": "event_msg", "payload": {"type": "user_message", "message": TAG}},
        ]
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _gap(format: str, session_id: str, until: str) -> bytes:
    """Stands in for the session's new turns, so that the store keeps them out if a watched folder brings them."""
    words = f"Incognito until {until}"
    records: list[Json] = [{"type": "assistant", "sessionId": session_id, "message": {"content": words}}]
    if format == "codex":
        records = [
            {"type": "session_meta", "payload": {"id": session_id}},
            {"type": "event_msg", "payload": {"type": "agent_message", "message": words}},
        ]
    return "".join(json.dumps(record | {"timestamp": until}) + "\n" for record in records).encode()
