"""A loopback stand-in for Anthropic's sessions, memory stores and messages. The SDK's types check its answers."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

from anthropic.types.beta import BetaMessage
from anthropic.types.beta.memory_stores import BetaManagedAgentsMemory, BetaManagedAgentsMemoryVersion
from anthropic.types.beta.sessions import BetaManagedAgentsSessionEvent
from pydantic import TypeAdapter

KEY, AGENT, STORE, NOW = "made-up-key", "agent_01example", "memstore_01example", "2026-03-01T09:00:00Z"
PAGE_SIZE = 2  # so that every list takes several


def said(who, text):
    return {"type": f"{who}.message", "content": [{"type": "text", "text": text}]}


class HostedServer:
    def __init__(self):
        self.sessions, self.events, self.threads, self.memories, self.versions = {}, {}, {}, {}, []
        self.script = []  # the inputs with which the model calls the memory tool, before it ends its turn
        self.workspace = None  # that the last request named
        self.tool_results, self.requests, self.refusing, self._ids = [], [], "", count(1)
        self.most_memories = 2000  # beyond which a new one is refused

    def add_session(self, id, *events, status="idle", **fields):
        about = {"id": id, "type": "session", "status": status, "created_at": NOW, "metadata": {}, "resources": []}
        self.sessions[id] = about | fields
        self.add_events(id, *events)

    def add_events(self, id, *events):
        for event in events:
            event = {"id": f"sevt_{next(self._ids)}", "processed_at": NOW, **event}
            TypeAdapter(BetaManagedAgentsSessionEvent).validate_python(event)
            self.events.setdefault(id, []).append(event)
        if id in self.sessions:
            self.sessions[id]["updated_at"] = f"2026-03-01T10:{len(self.events[id]):02}:00Z"

    def write(self, path, content, id=None):
        operation, id = ("modified", id) if id else ("created", f"mem_{next(self._ids)}")
        assert re.fullmatch(r"(/[^/]+){1,20}", path)
        assert len(content.encode()) <= 102_400
        self.memories[id] = memory = {
            "id": id,
            "type": "memory",
            "memory_store_id": STORE,
            "created_at": NOW,
            "updated_at": NOW,
            "path": path,
            "content": content,
            "content_size_bytes": len(content.encode()),
            "content_sha256": hashlib.sha256(content.encode()).hexdigest(),
            "memory_version_id": self._version(id, operation, path, content),
        }
        BetaManagedAgentsMemory.model_validate(memory)
        return memory

    def files(self):
        return {memory["path"]: memory["content"] for memory in self.memories.values()}

    def _version(self, memory_id, operation, path, content):
        version = {"id": f"memver_{next(self._ids)}", "type": "memory_version", "memory_id": memory_id, "path": path}
        version |= {"memory_store_id": STORE, "operation": operation, "created_at": NOW, "content": content}
        BetaManagedAgentsMemoryVersion.model_validate(version)
        self.versions.append(version)
        return version["id"]

    def answer(self, method, parts, query, body):
        """The JSON, or None for what is not there."""

        def paged(items):
            at, is_basic = int(query.get("page", [0])[0]), query.get("view") != ["full"] and "memory_stores" in parts
            data = [item | {"content": None} if is_basic else item for item in items[at : at + PAGE_SIZE]]
            return {"data": data, "next_page": str(at + PAGE_SIZE) if at + PAGE_SIZE < len(items) else None}

        match method, *parts:
            case "POST", "messages":
                return self._reply(body)
            case "GET", "sessions" if query["agent_id"] == [AGENT]:
                statuses = query.get("statuses[]") or query["statuses"]
                return paged([each for each in self.sessions.values() if each["status"] in statuses])
            case ("GET", "sessions", id, "events") | ("GET", "sessions", _, "threads", id, "events"):
                return paged(self.events[id])
            case "GET", "sessions", id, "threads":
                return paged(self.threads[id])
            case _, "memory_stores", id, *_ if id != STORE:
                return None
            case "GET", "memory_stores", _, "memories":
                prefix = query.get("path_prefix", ["/"])[0]
                assert prefix.endswith("/")
                return paged([each for each in self.memories.values() if each["path"].startswith(prefix)])
            case "POST", "memory_stores", _, "memories":
                assert body["path"] not in self.files()
                return self.write(body["path"], body["content"])
            case "POST", "memory_stores", _, "memories", id:
                return self.write(self.memories[id]["path"], body["content"], id)
            case "DELETE", "memory_stores", _, "memories", id:
                self._version(id, "deleted", self.memories.pop(id)["path"], None)
                return {"id": id, "type": "memory_deleted"}
            case "GET", "memory_stores", _, "memory_versions":
                return paged(self.versions)
            case "POST", "memory_stores", _, "memory_versions", id, "redact":
                assert id not in [memory["memory_version_id"] for memory in self.memories.values()]
                [version] = [each for each in self.versions if each["id"] == id]
                version.update(content=None, path=None, redacted_at=NOW)
                return version
        return None

    def _reply(self, body):
        if isinstance(last := body["messages"][-1]["content"], list):
            self.tool_results += last
        else:
            assert body["tools"] == [{"type": "memory_20250818", "name": "memory"}]
        call = self.script and {"type": "tool_use", "id": f"toolu_{next(self._ids)}", "name": "memory"}
        content = {**call, "input": self.script.pop(0)} if call else {"type": "text", "text": "Done."}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": [content]}
        message |= {"stop_reason": "tool_use" if call else "end_turn", "usage": {"input_tokens": 1, "output_tokens": 1}}
        BetaMessage.model_validate(message)
        return message

    @contextmanager
    def serving(self):
        hosted = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length") or 0))
                hosted.requests.append(request := f"{self.command} {url.path}")
                hosted.workspace = self.headers["anthropic-workspace-id"]
                status, answer = 401 if self.headers["Authorization"] != f"Bearer {KEY}" else 400, None
                is_full = len(hosted.memories) >= hosted.most_memories and re.fullmatch("POST .*/memories", request)
                if status != 401 and not is_full and not (hosted.refusing and request.startswith(hosted.refusing)):
                    parts, query = url.path.split("/")[2:], parse_qs(url.query)
                    answer = hosted.answer(self.command, parts, query, json.loads(sent or "null"))
                    status = 200 if answer else 404
                content = json.dumps(answer or {"type": "error", "error": {"type": "api_error", "message": "No."}})
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(content.encode())

            do_GET = do_POST = do_DELETE = handle_any

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()
