"""How fast `dreamdesk ingest` takes files in, redaction and start-up included: python -m benchmarks.ingest

The prose is Python's own help, and the tool output is its library's source, so redaction meets real text. The tiny
shapes are counted in files, at two sizes: what one more file costs should depend on neither the size nor the shape.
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


def exchange(number):
    return [{"role": "user", "content": f"Is shop {number} open?"}, {"role": "assistant", "content": "It is."}]


def tiny_session(number):
    return json.dumps({"id": f"s{number}", "started_at": "2026-01-01T10:00:00Z", "messages": exchange(number)})


def tiny_list(number):
    """It has no id and no date, and shares its system prompt with all the others."""
    return json.dumps([{"role": "system", "content": "You answer for a chain of shops."}, *exchange(number)])


def tiny_note(number):
    return f"Shop {number} is open.\n\nIt closes at six.\n"


def time_files(write, files):
    """The seconds of CPU that ingesting so many tiny files takes, and then sending them again."""
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "in")
        folder.mkdir()
        for number in range(files):
            (folder / f"{number:06}.txt").write_text(write(number))
        run(home, "status")  # makes the database
        runs = [run(home, "ingest", folder) for _ in range(2)]
    assert [len(report["sources"]) for report, *_ in runs] == [files, files]
    return [cpu for _, _, cpu, _ in runs]


def measure_tiny(name, sizes):
    start_up, _ = time_files(TINY_SHAPES[name], 1)
    for files in sizes:
        first, again = time_files(TINY_SHAPES[name], files)
        each_first, each_again = (1000 * (cpu - start_up) / files for cpu in (first, again))
        print(
            f"{name}: {files} files in {first:.1f} s of CPU; "
            f"after start-up {each_first:.2f} ms a file, and {each_again:.2f} ms when sent again",
            flush=True,
        )


def measure_bulk(name, scale):
    write, megabytes = SHAPES[name]
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "home"), Path(scratch, "in")
        write(folder, megabytes := megabytes * scale)
        run(home, "status")  # makes the database
        report, seconds, cpu, peak = run(home, "ingest", folder)
    print(
        f"{name}: {megabytes:g} MB, {len(report['sources'])} sessions in {seconds:.1f} s ({cpu:.1f} s of CPU): "
        f"{megabytes / seconds:.1f} MB/s, {peak:.0f} MB of memory at most",
        flush=True,
    )


TINY_SIZES = (2500, 10_000)
TINY_SHAPES = {"tiny-sessions": tiny_session, "tiny-lists": tiny_list, "tiny-notes": tiny_note}
SHAPES = {"claude-code": (write_claude_code, 200), "chatgpt": (write_chatgpt, 500), "small-files": (generate, 50)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", help=", ".join(SHAPES | TINY_SHAPES))
    parser.add_argument("--scale", type=float, default=1, help="of each shape's size")
    args = parser.parse_args()
    for name in args.shapes or SHAPES | TINY_SHAPES:
        if name in TINY_SHAPES:
            measure_tiny(name, [round(files * args.scale) for files in TINY_SIZES])
        else:
            measure_bulk(name, args.scale)


if __name__ == "__main__":
    main()
