"""Turns that were taken back are set apart from those that stand."""

import pytest

from tests.memoryapp.readers.samples import (
    chatgpt,
    claude,
    codex_header,
    codex_message,
    event,
    item,
    lines,
    node,
    queue,
    read_one,
    said,
    tool_result,
    tool_use,
)

ROOT = "00000000-0000-4000-8000-000000000000"


def line(uuid, parent, content=None, **fields):
    """A line whose uuid is its text, and starts with "a" if it is the assistant's."""
    return claude("assistant" if uuid[0] == "a" else "user", content or uuid, uuid=uuid, parentUuid=parent, **fields)


def system(uuid, parent, **fields):
    return {"type": "system", "uuid": uuid, "parentUuid": parent, **fields}


def rewound(transcript):
    return [turn.text for turn in transcript.rewound]


START = [line("u1", None), line("a1", "u1")]
COMPACTED = system("s", None, subtype="compact_boundary", logicalParentUuid="a2")


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([line("u2", "a1"), line("a2", "u2"), line("u3", "a2"), line("u4", "a1")], ["u2", "a2", "u3"]),
        ([system("s", "a1"), line("u2", "s"), line("u3", "a1"), line("u4", "s")], ["u2", "u3"]),
        ([line("u2", None)], ["u1", "a1"]),
        ([line("u2", "a1"), queue("enqueue", "also"), queue("remove"), line("u3", "a1")], ["u2", "also"]),
        ([line("u2", "a1"), line("a2", "u2"), COMPACTED, line("u3", "s"), line("u4", "a1")], ["u2", "a2", "u3"]),
        ([line("u2", "a1"), line("a2", "u2"), COMPACTED, line("u3", "s")], []),
        ([line("u2", "a1"), line("u3", "a1"), line("a2", "u2"), line("a3", "u3")], []),
        ([line("u2", "lost"), line("u3", "also lost")], []),
        ([line("u2", "a1"), line("a2", "u2"), line("u3", "a1", isMeta=True), line("u4", None, isSidechain=True)], []),
        (
            [
                *(line("a2", "a1", [tool_use("Read", "a")]), line("a3", "a2", [tool_use("Read", "b", "c2")])),
                *(line("u2", "a2", [tool_result("A")]), line("u3", "a3", [tool_result("B", "c2")]), line("u4", "u3")),
            ],
            [],
        ),
        (
            [
                line("u2", "a1", isMeta=True),
                *(line(uuid, "u2", "<bash-input>ls</bash-input>") for uuid in ("u3", "u4")),
            ],
            [],
        ),
    ],
    ids=[
        *("rewind", "twice", "to the start", "queued", "over a compaction", "compaction", "two terminals"),
        *("lost parents", "not typed", "parallel calls", "local commands"),
    ],
)
def test_claude_code_rewinds(records, expected):
    transcript = read_one(lines(*START, *records))
    assert rewound(transcript) == expected
    assert not {turn.text for turn in transcript.turns} & set(expected)


def test_a_rewound_tag_still_keeps_the_session_out():
    assert read_one(lines(*START, line("u2", "a1", "#incognito"), line("u3", "a1"))).incognito


def exchange(words):
    reply = f"re {words}"
    return [codex_message("user", words), event("user_message", message=words), event("agent_message", message=reply)]


def back(count):
    return [event("thread_rolled_back", num_turns=count)]


@pytest.mark.parametrize(
    ("records", "typed", "expected"),
    [
        (back(1) + exchange("c"), ["a", "c"], ["b", "re b"]),
        (back(1) + exchange("b"), ["a", "b"], ["b", "re b"]),
        (back(1) + exchange("c") + back(2), [], ["a", "re a", "b", "re b", "c", "re c"]),
        (back(9), [], ["a", "re a", "b", "re b"]),
        (back(0) + back("x"), ["a", "b"], []),
        ([event("user_message", message=""), item("function_call", name="view"), *back(1)], ["a", "b"], ["view"]),
    ],
    ids=["one", "said again", "twice", "more than there are", "none", "an image alone"],
)
def test_codex_rolls_back_prompts_with_all_that_followed(records, typed, expected):
    transcript = read_one(lines(codex_header(), *exchange("a"), *exchange("b"), *records))
    assert (said(transcript, "human"), rewound(transcript)) == (typed, expected)


def test_chatgpt_sets_abandoned_branches_apart():
    transcript = read_one(chatgpt())
    assert (said(transcript, "human"), rewound(transcript)) == (["I fire to cone 6"], ["I fire to cone 5"])
    assert read_one(chatgpt(mapping=chatgpt()["mapping"] | {"draft": node("root", "user", "#incognito")})).incognito


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ({"u1": ROOT, "a1": "u1", "u2": "a1", "a2": "u2", "u3": "a1"}, ["u2", "a2"]),
        ({"u1": ROOT, "a1": "u1", "u2": ROOT}, ["u1", "a1"]),
        ({"u1": ROOT, "a1": ROOT, "u2": ROOT}, []),
        ({"u1": None, "a1": None}, []),
    ],
    ids=["edit", "first edited", "no links", "none"],
)
def test_claude_ai_sets_abandoned_branches_apart(links, expected):
    messages = [
        {"uuid": uuid, "parent_message_uuid": parent, "text": uuid, "sender": "human" if "u" in uuid else "assistant"}
        for uuid, parent in links.items()
    ]
    transcript = read_one({"uuid": "c", "chat_messages": messages})
    assert rewound(transcript) == expected
    assert [turn.text for turn in transcript.turns] == [uuid for uuid in links if uuid not in expected]
