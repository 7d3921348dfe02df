"""How fast `dreamdesk ingest` takes files in, redaction and start-up included: python -m benchmarks.ingest

The prose is Python's own help, and the tool output is its library's source, so redaction meets real text.
"""

import argparse
import json
import random
import sysconfig
import tempfile
import uuid
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

from benchmarks.dream import generate, run

PROSE = " ".join(" ".join(topics.values()).split())
STARTED = 1_767_225_600


@cache
def code():
    return "".join(file.read_text(errors="replace") for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))


def piece(chance, text, usual):
    start = chance.randrange(len(text) // 2 * 2 - 20 * usual)
    return text[start : start + 20 + min(int(chance.expovariate(1 / usual)), 19 * usual)]


def key(chance):
    return str(uuid.UUID(int=chance.getrandbits(128)))


def claude_code_session(chance):
    """Ten requests of ten tool calls each, in about 400 kB."""
    session, parent, lines = key(chance), None, []

    def add(role, content):
        nonlocal parent
        about = {"parentUuid": parent, "isSidechain": False, "cwd": "/home/dev/shop", "gitBranch": "main"}
        parent, moment = key(chance), f"2026-01-01T10:{len(lines) // 60:02}:{len(lines) % 60:02}.000Z"
        about |= {"sessionId": session, "uuid": parent, "timestamp": moment}
        lines.append(json.dumps({"type": role, "message": {"role": role, "content": content}, **about}))

    for _ in range(10):
        add("user", piece(chance, PROSE, 200))
        for _ in range(10):
            call = f"toolu_{chance.getrandbits(96):x}"
            command = {"command": f"sed -n '{chance.randrange(900)},+80p' src/{chance.getrandbits(24):x}.py"}
            add("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": command}])
            add("user", [{"type": "tool_result", "tool_use_id": call, "content": piece(chance, code(), 3000)}])
        add("assistant", [{"type": "text", "text": piece(chance, PROSE, 800)}])
    return "\n".join(lines) + "\n"


def chatgpt_conversation(chance):
    """Ten questions and answers, in about 30 kB."""
    mapping, parent = {}, None
    for number in range(20):
        node, (role, usual) = key(chance), (("user", 200), ("assistant", 1800))[number % 2]
        content = {"content_type": "text", "parts": [piece(chance, PROSE, usual)]}
        message = {"id": node, "author": {"role": role, "name": None, "metadata": {}}, "create_time": STARTED + number}
        message |= {"content": content, "status": "finished_successfully", "recipient": "all", "metadata": {}}
        mapping[node] = {"id": node, "message": message, "parent": parent, "children": []}
        mapping.get(parent, {}).get("children", []).append(node)
        parent = node
    return {"id": key(chance), "title": "A chat", "create_time": STARTED, "current_node": parent, "mapping": mapping}


def write_claude_code(folder, megabytes):
    chance, size = random.Random(0), 0
    folder.mkdir()
    while size < megabytes * 1e6:
        size += (folder / f"{key(chance)}.jsonl").write_text(claude_code_session(chance))


def write_chatgpt(folder, megabytes):
    chance = random.Random(0)
    folder.mkdir()
    with (folder / "conversations.json").open("w") as file:
        while file.tell() < megabytes * 1e6:
            file.write(("," if file.tell() else "[") + json.dumps(chatgpt_conversation(chance)))
        file.write("]")


SHAPES = {"claude-code": (write_claude_code, 200), "chatgpt": (write_chatgpt, 500), "small-files": (generate, 50)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", help=", ".join(SHAPES))
    parser.add_argument("--scale", type=float, default=1, help="of each shape's size")
    args = parser.parse_args()
    for name in args.shapes or SHAPES:
        write, megabytes = SHAPES[name]
        with tempfile.TemporaryDirectory() as scratch:
            home, folder = Path(scratch, "home"), Path(scratch, "in")
            write(folder, megabytes := megabytes * args.scale)
            run(home, "status")  # makes the database
            report, seconds, cpu, peak = run(home, "ingest", folder)
        print(
            f"{name}: {megabytes:g} MB, {len(report['sources'])} sessions in {seconds:.1f} s ({cpu:.1f} s of CPU): "
            f"{megabytes / seconds:.1f} MB/s, {peak:.0f} MB of memory at most",
            flush=True,
        )


if __name__ == "__main__":
    main()
