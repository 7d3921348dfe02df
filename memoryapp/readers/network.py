"""Finds the tool output that came from the network, which anyone could have written."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from memoryapp.core import shell
from memoryapp.core.transcripts import Role, Turn
from memoryapp.readers.builder import is_shell
from memoryapp.readers.contract import FENCED

LONGEST = 20_000  # characters of a command that are looked at
URL = re.compile(r"""\b(?:https?|ftps?|wss?)://(?:[^\s/@"']*@)?[^\s"'`<>)]+""", re.IGNORECASE)
LOOPBACK = re.compile(r"(?<![\w.-])(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?![\w.@-])", re.IGNORECASE)
OPTIONS = r"(?:\s+-\S++(?:\s+[^\s-]\S*+)?){0,8}\s+"  # which may come before a subcommand
# Programs that are there to fetch, even from an address in a variable; and the forges' and registries' readers.
FETCHER = re.compile(
    r"(?<![\w.-])(?:curl|wget2?|curlie|aria2c|lynx|w3m|elinks|websocat|iwr|irm|invoke-(?:webrequest|restmethod))"
    r"(?:\.exe)?\s+(?!--version|--help)\S"
    r"|^(?:https?|xhs?|links|nc|ncat|telnet|whois)\s+\S"
    rf"|(?<![\w.-])(?:gh|glab){OPTIONS}"
    rf"(?:api|search|(?:issue|pr|mr|gist|release|repo|discussion){OPTIONS}(?:view|list|ls|diff))\b"
    rf"|^(?:npm|pnpm|yarn|cargo|gem){OPTIONS}(?:view|info|show|search)\b",
    re.IGNORECASE,
)
RUNS_ON_INPUT = re.compile(r"^(?:xargs|parallel)(?:\s+(?:-\S+|\d+|\{\}|[%@]))*+\s+(.*)", re.DOTALL)
# A header, a body, a referrer or a proxy says nothing of where the answer comes from.
NOT_THE_ADDRESS = re.compile(
    r"""\s(?:-[a-zA-Z]{0,4}?[HdFexAb]\s*|--(?:header|data[a-z-]*|json|form|referer|proxy|user-agent|cookie)[\s=]+)"""
    r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\S++)"""
)
BARE_ADDRESS = re.compile(r"""\s["']?(\$[\w{][^\s"']*|[\w-]++(?:\.[\w-]++)++(?:[:/?][^\s"']*)?)(?![^\s"'])""")
FETCHING_CODE = re.compile(
    r"\burl(?:open|retrieve)\(|\b(?:requests|httpx|axios|https?)\.(?:get|post|request)\(|(?<![\w.])fetch\("
    r"|\bNet::HTTP\b|\bLWP::|\.DownloadString\(",
)
# These only name an address, or print their own account of what they did there.
ONLY_MENTIONS = re.compile(
    r"(?:echo|printf|export|[ef]?grep|rg|sed|awk|which|type|man|git|open|xdg-open|apt(?:-get)?|apk|dnf|yum|brew"
    r"|(?:uv |python3? -m )?pip3?|(?:npm|pnpm|yarn|uv|cargo|go) (?:i|install|add|get|config)"
    r"|(?:gh|glab) \w+ (?:create|edit|comment))\s|#"
)
INTERPRETER = re.compile(r"(?<![\w.-])(?:python[\d.]*|node|deno|bun|ruby|perl|php|pwsh|(?:ba|z)?sh)(?![\w.-])")
CODE_TOOL = re.compile(r"python|repl(?![a-z])|interpreter|jupyter")
SAVES_TO = re.compile(
    r"""(?:\s-OutFile|\s--output(?:-document)?|\s-[a-zA-Z]*[oO]|(?<![2=-])(?=>)|\btee(?: -a)?)"""
    r"""[\s=>]{1,8}["']?([^\s"';|&>]+)"""
)
# Where a harness says that the output goes on.
CONTINUES_IN = re.compile(r"(?:background with ID:|[Oo]utput (?:is being |has been )?(?:saved|written) to:?) (\S*\w)")
NAME = re.compile(r"[\w.-]+")


def fetched_turns(turns: Sequence[Turn]) -> set[int]:
    """Returns the indexes of the results of commands that fetch, and of the calls that later read what those saved."""
    found: set[int] = set()
    is_fetching: dict[str, bool] = {}  # by call id; without ids, the last call counts
    saved: set[str] = set()
    for index, turn in enumerate(turns):
        if turn.role in (Role.TOOL_CALL, Role.COMMAND):
            text = turn.text[:LONGEST]
            fetches = _call_fetches(turn, text)
            reads_saved = bool(saved and saved.intersection(NAME.findall(text)))
            is_fetching[turn.call_id] = is_fetching[""] = fetches or reads_saved
            if fetches:
                saved.update(_saved_by(text))
        elif turn.role == Role.AGENT and index + 1 < len(turns) and turns[index + 1].role == Role.TOOL_RESULT:
            if blocks := [block[0].partition("\n")[2] for block in FENCED.finditer(turn.text[-LONGEST:])]:
                is_fetching[""] = any(map(is_fetch, blocks))  # an agent without tools writes its command as code
        elif turn.role == Role.TOOL_RESULT and is_fetching.get(turn.call_id):
            found.add(index)
            saved.update(PurePosixPath(place).name for place in CONTINUES_IN.findall(turn.text[:500]))
    return found


def is_fetch(command: str) -> bool:
    """Tells whether a shell command prints or saves something from another machine."""
    scripts = [body for opening, body in shell.heredocs(command) if INTERPRETER.search(opening)]
    if any(_is_remote(script) for script in scripts if FETCHING_CODE.search(script)):
        return True
    if any(_reaches_out(script) for script in scripts if FETCHER.search(script)):
        return True
    steps = (RUNS_ON_INPUT.sub(r"\1 $input", step) for step in shell.steps(command))
    return any(_step_fetches(step) for step in steps if not ONLY_MENTIONS.match(step))


def _step_fetches(step: str) -> bool:
    if fetcher := FETCHER.search(step):
        return _reaches_out(step[fetcher.start() :])
    if FETCHING_CODE.search(step) and INTERPRETER.search(step):
        return _is_remote(step)
    return any(_is_remote(word) for word in shell.words(step) if URL.fullmatch(word)) if "://" in step else False


def _call_fetches(turn: Turn, text: str) -> bool:
    if turn.role == Role.COMMAND:
        return text.startswith(("!", "/run ")) and is_fetch(text)
    if CODE_TOOL.search(turn.tool.lower()) and FETCHING_CODE.search(text):
        return _is_remote(text)
    if is_shell(turn.tool) or CODE_TOOL.search(turn.tool.lower()):
        return is_fetch(text)
    return any(map(_is_remote, re.findall(r"^(?:url|uri): (http\S+)$", text, re.MULTILINE)))


def _reaches_out(command: str) -> bool:
    """Tells whether any address that a fetching program is given may be another machine's."""
    command = NOT_THE_ADDRESS.sub(" ", command)
    bare = set(BARE_ADDRESS.findall(command)).difference(SAVES_TO.findall(command))
    return _is_remote(command) or not all(map(LOOPBACK.match, bare))


def _is_remote(text: str) -> bool:
    """Tells whether the text may reach another machine. An address that is not written out may be any."""
    hosts = [url.split("/")[2].rpartition("@")[2] for url in URL.findall(text)]
    return not all(map(LOOPBACK.match, hosts)) if hosts else not LOOPBACK.search(text)


def _saved_by(command: str) -> Iterator[str]:
    places = [place for place in SAVES_TO.findall(command) if "://" not in place]
    if re.search(r"\b(?:wget|aria2c)\b|\s-[a-zA-Z]*O\b|--remote-name", command):
        places += [re.sub(r"^\w+://[^/]*|[?#].*", "", url) for url in URL.findall(command)]
    return (name for place in places if len(name := PurePosixPath(place).name) > 1 and not place.startswith("/dev/"))
