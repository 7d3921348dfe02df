"""One request through the user's own Codex."""

import json
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewapp.spending.prices import Usage
from reviewapp.spending.providers import ANY_MODEL, Provider
from workers.llm.enclosure import Enclosure, Event, enclosure
from workers.llm.wire import Answer, Ending, Request

ARGUMENTS = ("exec", "--json", "--ephemeral", "--ignore-rules", "--skip-git-repo-check", "--sandbox=read-only")
FEATURES_OFF = (
    *("shell_tool", "unified_exec", "shell_snapshot", "view_image", "sleep_tool", "goals", "image_generation"),
    *("browser_use", "computer_use", "tool_suggest", "code_mode_host", "hooks", "plugins", "apps", "memories"),
    "daemon_auto_start",  # a daemon would outlive the request
    "unbounded_connection_retries",
    "incremental_tools",  # with no tools, it sends the instructions twice
)
SETTINGS: dict[str, object] = {
    **{f"features.{name}": False for name in FEATURES_OFF},
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "tools.update_plan.enabled": False,
    "web_search": "disabled",
    "approval_policy": "never",
    "project_doc_max_bytes": 0,
    "include_apps_instructions": False,
    "include_collaboration_mode_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "history.persistence": "none",
    "analytics.enabled": False,
    "otel.metrics_exporter": "none",
    "check_for_update_on_startup": False,
}
# Its catalog gives each model further tools, which no setting takes away.
WITHOUT_TOOLS: Event = {
    "tool_mode": None,
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
NO_TOOL = ("agent_message", "reasoning", "error")  # the kinds of item
LIMIT_WORDS = re.compile(r"usage limit|spend(ing)? (cap|limit)|out of credits|quota exceeded", re.IGNORECASE)
SIGN_IN_WORDS = re.compile(r"(sign|log) ?in again|could not be refreshed", re.IGNORECASE)
SIGN_IN = "auth.json"
LAUNCHERS = (".asdf", ".tool-versions", ".volta", ".nodenv", ".config", ".local")  # where version managers look

_renewing = threading.Lock()  # its first call renews an old sign-in, which only one may do at a time


def send(provider: Provider, request: Request) -> Answer:
    answer = Answer(Ending.BROKEN)
    sign_in = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", SIGN_IN).resolve()
    if not sign_in.exists():
        return Answer(Ending.SIGNED_OUT, detail=f"there is no {sign_in}")
    with enclosure(provider, answer) as inside, _home(inside, sign_in) as variables:
        if not (models := _models(inside, variables, answer)):
            return answer
        files = {
            "model_catalog_json": inside.write("models.json", json.dumps({"models": models})),
            "model_instructions_file": inside.write("instructions.md", request.instructions),
        }
        arguments = [*ARGUMENTS, *_overrides(SETTINGS | {name: str(file) for name, file in files.items()})]
        arguments.append(f"--output-schema={inside.write('schema.json', json.dumps(request.schema))}")
        if request.model != ANY_MODEL:
            arguments.append(f"--model={request.model}")
        with inside.run([*arguments, "-"], variables, request.data) as events:
            for event in events:
                if _take(event, answer):
                    break
    return answer


@contextmanager
def _home(inside: Enclosure, sign_in: Path) -> Iterator[dict[str, str]]:
    """Gives Codex a home of its own.

    No setting stops it from sending the user's AGENTS.md, or a skill that a transcript names, or from writing logs.
    The sign-in is linked and never read or copied: a copy that was renewed would sign the user out.
    """
    home = inside.folder / "home"
    link = home / ".codex" / SIGN_IN
    link.parent.mkdir(parents=True)
    link.symlink_to(sign_in)
    for name in LAUNCHERS:
        (home / name).symlink_to(Path.home() / name)
    certificates = {name: os.environ[name] for name in ("CODEX_CA_CERTIFICATE",) if name in os.environ}
    try:
        yield {"HOME": str(home), "CODEX_HOME": str(link.parent), **certificates}
    finally:
        if link.exists() and not link.is_symlink():  # a version that renews by replacing the file
            shutil.move(link, sign_in)


def _models(inside: Enclosure, variables: dict[str, str], answer: Answer) -> list[Event]:
    """Returns the account's models as Codex lists them, without their tools."""
    with _renewing, inside.run(["debug", "models", *_overrides(SETTINGS)], variables) as events:
        for event in events:
            if "models" in event:
                return [model | WITHOUT_TOOLS for model in event["models"]]
            _take(event, answer)
    return []


def _overrides(settings: dict[str, object]) -> list[str]:
    return [f"--config={name}={json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]


def _take(event: Event, answer: Answer) -> bool:
    """Adds an event to the answer, and tells whether that is complete."""
    match event:
        case {"type": "stderr", "text": text} if "codex_core::tools" in text:  # a call to a tool that it does not have
            answer.status, answer.ending = 200, Ending.USED_TOOL
            return True
        case {"type": "stderr", "text": text}:
            if not answer.detail.lower().startswith("error"):  # what follows that is advice on usage
                answer.detail = text
        case {"type": "turn.started"}:
            answer.ending = Ending.CUT_OFF
        case {"item": {"type": kind}} if kind not in NO_TOOL:
            answer.status, answer.ending = 200, Ending.USED_TOOL
            return True
        case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
            answer.status, answer.parts = 200, [text]
        case {"type": "turn.completed"}:
            counts = event.get("usage") or {}
            cached = counts.get("cached_input_tokens", 0)
            answer.usage = Usage(max(counts.get("input_tokens", 0) - cached, 0), counts.get("output_tokens", 0), cached)
            answer.status, answer.ending = 200, Ending.ANSWERED
            return True
        case {"type": "error", "message": said} if "max_output_tokens" in said:  # it would ask again five times
            answer.status, answer.ending = 200, Ending.TRUNCATED
            return True
        case {"type": "turn.failed", "error": {"message": said}}:
            _take_error(said, answer)
            return True
    return False


def _take_error(said: str, answer: Answer) -> None:
    if LIMIT_WORDS.search(said):
        answer.ending, answer.detail = Ending.LIMITED, said
    elif SIGN_IN_WORDS.search(said):
        answer.ending, answer.detail = Ending.SIGNED_OUT, said
    else:
        status = re.search(r'status"?:? ?(\d{3})\b', said)
        # It passes the body of a 400 on as it came.
        answer.take_programs_error(int(status[1]) if status else 400 * said.startswith("{"), said)
