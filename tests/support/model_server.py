"""A loopback server that speaks Anthropic's Messages API and OpenAI's chat completions, streamed or not.

It refuses what the hosted APIs are documented to refuse, and checks its own events against the SDKs' types, so that a
change in either SDK shows here. What the model says is up to `script`, and after that to `answer`.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import TypeAdapter

KEY = "key-of-the-test-server"
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "stop"}


@dataclass
class Says:
    reply: object
    stop: str = "end_turn"  # in Anthropic's words
    then: str = ""  # how the stream breaks after its first text: "error", "close", "silence" or "pings"
    input_tokens: int | None = None


@dataclass
class Fails:
    status: int
    message: str = "It went wrong."
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def instructions(self):
        return self.body["system"][0]["text"] if "system" in self.body else self.body["messages"][0]["content"]

    @property
    def data(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        if "output_config" in self.body:
            return self.body["output_config"]["format"]["schema"]
        return self.body["response_format"]["json_schema"]["schema"]

    @property
    def is_judging(self):
        return "rulings" in self.schema["properties"]

    @property
    def mark(self):
        return re.search(r"^The mark is (\w+)\.$", self.data, re.MULTILINE)[1]

    @property
    def turns(self):
        """Number, label and text of each turn, found as the prompt says that they are."""
        mark = self.mark
        found = re.findall(rf"^\[{mark} turn (\d+) ([^\n]*)\]\n(.*?)(?=\n\[{mark} )", self.data, re.M | re.DOTALL)
        return [(int(number), label, text) for number, label, text in found]

    @property
    def sessions(self):
        """The turns under each session's heading. Those of earlier sessions are in `earlier`."""
        return self._under("session")

    @property
    def earlier(self):
        return [turn for turns in self._under("earlier") for turn in turns]

    def _under(self, heading):
        mark, turns = self.mark, {turn[0]: turn for turn in self.turns}
        parts = re.split(rf"^\[{mark} (session|earlier) .*\]$", self.data, flags=re.MULTILINE)
        texts = (text for name, text in zip(parts[1::2], parts[2::2], strict=True) if name == heading)
        return [[turns[int(n)] for n in re.findall(rf"^\[{mark} turn (\d+) ", text, re.MULTILINE)] for text in texts]

    def section(self, name):
        lines = re.search(rf"^{name}:\n((?:\{{.*\n?)*)", self.data, re.MULTILINE)
        return [json.loads(line) for line in lines[1].splitlines()] if lines else []


def claim(turn, quote, text=None, kind="preference", **fields):
    return {"quotes": [{"turn": turn, "text": quote}], "kind": kind, "text": text or quote, **fields}


def analysis(asked, *claims, outcome="open", **fields):
    firsts = (next((turn for turn in turns if "already read" not in turn[1]), turns[0]) for turns in asked.sessions)
    summaries = [
        {"quotes": [{"turn": number, "text": text[:12]}], "text": "A session about working habits.", "outcome": outcome}
        for number, _, text in firsts
    ]
    return {"claims": list(claims), "pages": [], "summaries": summaries, **fields}


def plain_reader(asked):
    """Stands in for a model: it keeps the rules that a person states, and relates nothing."""
    if asked.is_judging:
        return {"rulings": [{"claim": case["claim"], "verdicts": [], "topic": None} for case in asked.section("cases")]}
    turns = (turn for session in asked.sessions for turn in session)
    said = [(number, text) for number, label, text in turns if re.fullmatch(r"person[^,]*(, continued)?", label)]
    rules = [(number, rule) for number, text in said for rule in re.findall(r"(?:Always|Never) [^.\n]+\.", text)]
    return analysis(asked, *(claim(number, rule) for number, rule in rules))


def count_tokens(text):
    """No real tokenizer is at hand; this is near one for English and code."""
    return len(text.encode()) // 4 + 1


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, answer=plain_reader):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.script = []  # for the next requests: a Says, a Fails, a reply, or a function of the request to one
        self.asked = []
        self.cached = set()
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def settings(self, provider):
        url = self.url if provider == "anthropic" else f"{self.url}/v1"
        return {"model_provider": provider, "model_base_url": url, "model_api_key": KEY}

    @property
    def readings(self):
        return [asked for asked in self.asked if not asked.is_judging]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = Asked(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.is_anthropic = self.path == "/v1/messages"
        step = self._refusal(asked)
        with self.server.lock:
            self.server.asked.append(asked)
            step = step or (self.server.script.pop(0) if self.server.script else self.server.answer)
        step = step(asked) if callable(step) else step
        with suppress(ConnectionError):
            if isinstance(step, Fails):
                self._send(step.status, "application/json", json.dumps(self._error(step)), step.headers)
            else:
                self._reply(asked, step if isinstance(step, Says) else Says(step))

    def _refusal(self, asked):
        if self.path not in ("/v1/messages", "/v1/chat/completions"):
            return Fails(404, "Not found")
        if KEY not in (asked.headers.get("x-api-key"), asked.headers.get("authorization", "").removeprefix("Bearer ")):
            return Fails(401, "invalid key")
        if self.is_anthropic and ("anthropic-version" not in asked.headers or "max_tokens" not in asked.body):
            return Fails(400, "anthropic-version and max_tokens are required")
        if unknown := asked.body.keys() - _parameters(self.is_anthropic):
            return Fails(400, f"Extra inputs are not permitted: {unknown}")
        for part in (asked.schema, *asked.schema.get("$defs", {}).values()):
            if part.get("additionalProperties") is not False or set(part["required"]) != set(part["properties"]):
                return Fails(400, "A schema must require all its properties, and allow no others")
        return None

    def _error(self, fails):
        error = {"type": ERROR_TYPES.get(fails.status, "api_error"), "message": fails.message}
        return {"type": "error", "error": error} if self.is_anthropic else {"error": {**error, "code": None}}

    def _reply(self, asked, says):
        text = says.reply if isinstance(says.reply, str) else json.dumps(says.reply, ensure_ascii=False)
        may_cache = not self.is_anthropic or "cache_control" in asked.body["system"][0]
        prefix, is_cached = count_tokens(asked.instructions), (asked.model, asked.instructions) in self.server.cached
        self.server.cached.add((asked.model, asked.instructions))
        total = says.input_tokens or prefix + count_tokens(asked.data)
        read, written = (prefix * may_cache, 0) if is_cached else (0, prefix * may_cache)
        build = _anthropic if self.is_anthropic else _openai
        whole, events, first_text = build(asked, says, text, total, read, written)
        if not asked.body.get("stream"):
            return self._send(200, "application/json", json.dumps(whole))

        self._send(200, "text/event-stream", "")
        for event in events[: first_text + 1] if says.then else events:
            self._event(event)
        if says.then == "error":
            self._event(self._error(Fails(529, "Overloaded")))
        while says.then in ("silence", "pings") and not self.server.closing.wait(0.01):
            if says.then == "pings":
                self.wfile.write(b'event: ping\ndata: {"type": "ping"}\n\n' if self.is_anthropic else b": ping\n\n")
        if not self.is_anthropic and not says.then:
            self.wfile.write(b"data: [DONE]\n\n")
        return None

    def _event(self, event):
        name = f"event: {event['type']}\n" if self.is_anthropic else ""
        self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _send(self, status, kind, text, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())


def _parameters(is_anthropic):
    if is_anthropic:
        from anthropic.types.message_create_params import MessageCreateParamsStreaming as Parameters
    else:
        from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming as Parameters
    return Parameters.__annotations__.keys()


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _anthropic(asked, says, text, total, read, written):
    from anthropic.types import Message, RawMessageStreamEvent

    usage = {"input_tokens": total - read - written, "output_tokens": count_tokens(text)}
    usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    start = {"id": "msg_1", "type": "message", "role": "assistant", "model": asked.model, "content": []}
    thinking = {"type": "thinking", "thinking": "", "signature": ""}
    events = [
        {"type": "message_start", "message": {**start, "usage": {**usage, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": thinking},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": "{Let me see."}},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        *(
            {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": t}}
            for t in _halves(text)
        ),
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": says.stop}, "usage": {"output_tokens": count_tokens(text)}},
        {"type": "message_stop"},
    ]
    whole = {**start, "content": [{"type": "text", "text": text}], "stop_reason": says.stop, "usage": usage}
    _check(Message, whole, list[RawMessageStreamEvent], events)
    return whole, events, 5


def _openai(asked, says, text, total, read, _):
    from openai.types.chat import ChatCompletion, ChatCompletionChunk

    usage = {
        "prompt_tokens": total,
        "completion_tokens": count_tokens(text),
        "total_tokens": total + count_tokens(text),
    }
    usage["prompt_tokens_details"] = {"cached_tokens": read}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": asked.model}
    finish, name = FINISH_REASONS[says.stop], "refusal" if says.stop == "refusal" else "content"
    deltas = [({"role": "assistant", "content": ""}, None), *(({name: t}, None) for t in _halves(text)), ({}, finish)]
    events = [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": end}]} for delta, end in deltas]
    if asked.body.get("stream_options", {}).get("include_usage"):
        events.append({**head, "choices": [], "usage": usage})
    choice = {"index": 0, "message": {"role": "assistant", name: text}, "finish_reason": finish}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    _check(ChatCompletion, whole, list[ChatCompletionChunk], events)
    return whole, events, 1


_adapters = {}


def _check(whole_type, whole, events_type, events):
    for kind, value in ((whole_type, whole), (events_type, events)):
        if kind not in _adapters:
            _adapters[kind] = TypeAdapter(kind)
        _adapters[kind].validate_python(value)
