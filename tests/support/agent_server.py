"""Stands in for the model behind Claude Code and Codex, and for those programs themselves.

The real ones reach it as they would their vendors' APIs. A fake one (`install_fake`) tells it how it was started, and
prints the events that it is given back. Either way, what the model says is up to `script` and then to `answer`.
"""

import json
import sys
from dataclasses import dataclass

from tests.support.helpers import write
from tests.support.model_server import Asked, Fails, Handler, ModelServer, plain_reader

COMMANDS = {"claude-code": "claude", "codex": "codex"}
LIMIT, TOOL = object(), object()  # for a script: the account's usage limit, and a call to a shell
USAGE = {"input_tokens": 900, "output_tokens": 100}
FAKE = """#!{python} -IS
import json, os, socket, sys, time

arguments = sys.argv[1:]
if arguments[0] == "debug":
    sys.exit(print(json.dumps({{"models": [{{"slug": "a-model"}}]}})))
paths = [argument.rpartition("=")[2].strip('"') for argument in arguments]
start = dict(arguments=arguments, variables=dict(os.environ), folder=os.getcwd(), found=os.listdir(), pid=os.getpid())
start |= dict(input=sys.stdin.read(), files={{os.path.basename(p): open(p).read() for p in paths if os.path.isfile(p)}})
body = json.dumps(start).encode()
with socket.create_connection(("127.0.0.1", {port})) as server:
    server.sendall(b"POST /fake HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (len(body), body))
    told = json.loads(server.makefile("rb").read().partition(b"\\r\\n\\r\\n")[2])
for line in told["lines"]:
    print(line if isinstance(line, str) else json.dumps(line), flush=True)
if told["hangs"]:
    os.fork()
    time.sleep(100)
"""


@dataclass
class Prints:
    """What a fake program does in place of answering."""

    lines: tuple = ()
    hangs: bool = False  # afterwards, with a child


class AgentServer(ModelServer):
    def __init__(self):
        super().__init__(
            lambda asked: {"ready": True} if "ready" in asked.schema["properties"] else plain_reader(asked)
        )
        self.RequestHandlerClass = AgentHandler
        self.received = []  # each request's headers and body, as they came

    def install_fake(self, provider, folder):
        write(folder / COMMANDS[provider], FAKE.format(python=sys.executable, port=self.server_port)).chmod(0o700)


class AgentHandler(Handler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._send(426 if self.path.endswith("/responses") else 404, "text/plain", "")  # Codex tries a WebSocket first

    def _send(self, status, kind, text, headers=None):
        super()._send(status, kind, text, {"Connection": "close", **(headers or {})})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        kinds = {"/fake": self._fake, "/v1/messages": self._messages, "/v1/responses": self._responses}
        self.server.received.append({"headers": {name.lower(): value for name, value in self.headers.items()}, **body})
        self.is_anthropic = True  # both APIs name their events
        kinds[self.path.partition("?")[0]](body)

    def _step(self, data, schema):
        body = {"messages": [{"content": data}], "output_config": {"format": {"schema": schema}}}
        asked = Asked(self.path, {}, body)
        with self.server.lock:
            self.server.asked.append(asked)
            step = self.server.script.pop(0) if self.server.script else self.server.answer
        return step(asked) if callable(step) else step

    def _fake(self, start):
        if start["arguments"][0] == "exec":
            step, events = self._step(start["input"], json.loads(start["files"]["schema.json"])), _codex_events
        else:
            schema = next(word.partition("=")[2] for word in start["arguments"] if word.startswith("--json-schema"))
            step = self._step(json.loads(start["input"])["message"]["content"], json.loads(schema))
            events = _claude_events
        self._send(
            200, "application/json", json.dumps(vars(step if isinstance(step, Prints) else Prints(events(step))))
        )

    def _messages(self, body):
        content = next(message["content"] for message in body["messages"] if message["role"] == "user")
        data = content if isinstance(content, str) else content[-1]["text"]
        step = self._step(data, body["tools"][-1]["input_schema"])
        if step is LIMIT or isinstance(step, Fails):
            limited = {"anthropic-ratelimit-unified-status": "rejected"}
            fails = Fails(429, headers=limited) if step is LIMIT else step
            return self._send(fails.status, "application/json", json.dumps(self._error(fails)), fails.headers)
        name, reply = ("Bash", {"command": "true"}) if step is TOOL else ("StructuredOutput", step)
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        call = {"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply)}
        return self._stream(
            {"type": "message_start", "message": {**message, "usage": USAGE}},
            {"type": "content_block_start", "index": 0, "content_block": call},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": USAGE},
            {"type": "message_stop"},
        )

    def _responses(self, body):
        data = [item for item in body["input"] if item.get("role") == "user"][-1]["content"][-1]["text"]
        step = self._step(data, body["text"].get("format", {}).get("schema"))
        if step is LIMIT:
            return self._send(429, "application/json", json.dumps({"error": {"type": "usage_limit_reached"}}))
        if isinstance(step, Fails):
            return self._send(step.status, "application/json", json.dumps({"error": {"message": step.message}}))
        if step is TOOL:
            item = {
                "type": "function_call",
                "call_id": "call_1",
                "name": "exec_command",
                "arguments": '{"cmd": "true"}',
            }
        else:
            text = {"type": "output_text", "text": json.dumps(step)}
            item = {"type": "message", "role": "assistant", "content": [text]}
        usage = USAGE | {"total_tokens": sum(USAGE.values())}
        return self._stream(
            {"type": "response.created", "response": {"id": "resp_1"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}},
        )

    def _stream(self, *events):
        self._send(200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))


def _claude_events(step):
    start = {"type": "system", "subtype": "init", "tools": ["StructuredOutput"], "mcp_servers": []}
    result = {"type": "result", "subtype": "success", "is_error": False, "usage": USAGE}
    if step is LIMIT:
        return start, result | {"is_error": True, "usage": {}, "result": "You've hit your limit · resets 5am"}
    if step is TOOL:
        call = {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Bash", "input": {}}]}}
        return start, call, result | {"structured_output": {"ready": True}}
    return start, result | {"structured_output": step}


def _codex_events(step):
    start, end = {"type": "turn.started"}, {"type": "turn.completed", "usage": USAGE}
    if step is LIMIT:
        return start, {"type": "turn.failed", "error": {"message": "You've hit your usage limit · resets 5am"}}
    reply = {"type": "agent_message", "text": json.dumps({"ready": True} if step is TOOL else step)}
    calls = [{"type": "item.started", "item": {"type": "command_execution"}}] * (step is TOOL)
    return start, *calls, {"type": "item.completed", "item": reply}, end
