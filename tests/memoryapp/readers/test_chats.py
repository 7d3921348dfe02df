import json

import pytest

from tests.memoryapp.readers.samples import (
    BLOCKS,
    CHAT,
    CLAUDE_AI,
    DOCUMENT,
    chatgpt,
    lines,
    message,
    native,
    node,
    read_all,
    read_one,
    said,
    text,
)


@pytest.mark.parametrize("current_node", ["reply", None])
def test_chatgpt_follows_the_live_branch(current_node):
    conversation = chatgpt(current_node=current_node)
    conversation["mapping"]["reply"]["message"]["create_time"] = 1773480602
    assert said(read_one([conversation])) == [("human", "I fire to cone 6"), ("agent", "Cone 6 it is.")]


def test_chatgpt_content_types():
    voice = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, {"text": "look it up"}]}
    mapping = {
        "1": node(None, "user", content={"content_type": "user_editable_context", "user_profile": "A potter"}),
        "2": node("1", "user", content=voice),
        "3": node("2", "assistant", content={"content_type": "thoughts", "parts": ["hm"]}),
        "4": node("3", "assistant", '{"q": "cones"}', recipient="web.run"),
        "5": node("4", "tool", name="web.run", content={"content_type": "tether_quote", "text": "A page"}),
        "6": node("5", "assistant", 'In \ue200entity\ue202["city","Delft"]\ue201.\ue200cite\ue202turn0\ue201'),
    }
    assert said(read_one(chatgpt(mapping=mapping, current_node="6"))) == [
        ("injected", "A potter"),
        ("human", "look it up"),
        ("tool_call", "q: cones"),
        ("outside", "A page"),
        ("agent", "In Delft."),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (chatgpt(is_do_not_remember=True), True),
        (chatgpt(is_temporary_chat=True), True),
        (chatgpt(memory_scope="global_disabled"), True),
        (chatgpt(is_do_not_remember=None, memory_scope="global_enabled"), False),
        *((native(incognito=flag), True) for flag in (True, 1, "TRUE", " yes", "on", "ja")),
        *((native(incognito=flag), False) for flag in (False, 0, None, "False", "no", "")),
        (native(Incognito=True), True),
        (native(metadata={"incognito": True}), True),
        (native(incognito=True) | {"messages": []}, True),
        ({"incognito": True, "sessions": [native()]}, True),
        (lines({"incognito": True}, message("user", "hello")), True),
    ],
)
def test_incognito_flags(content, expected):
    assert read_one(content).incognito is expected


def test_claude_ai_reads_blocks_or_text_and_never_both():
    assert said(read_one([CLAUDE_AI])) == [
        ("outside", "A memo"),
        ("human", "I use stoneware"),
        ("agent", "Noted."),
        ("tool_call", "content: Wedge\ntitle: Plan"),
        ("outside", "A page"),
    ]


def test_claude_ai_follows_the_live_branch():
    tree = [("1", None, "human"), ("2", "1", "assistant"), ("3", "1", "assistant")]
    messages = [{"uuid": key, "parent_message_uuid": up, "sender": who, "text": key} for key, up, who in tree]
    transcript = read_one({"chat_messages": messages, "current_leaf_message_uuid": "2"})
    assert said(transcript) == [("human", "1"), ("agent", "2")]


def test_native_keeps_its_fields():
    transcript = read_one(native(*CHAT, title="Files", project="kiln", outcome="Failure"))
    assert said(transcript) == [("human", "List them"), ("tool_call", "ls"), ("tool_result", "no such folder")]
    assert (transcript.title, transcript.project, transcript.outcome) == ("Files", "kiln", "failure")
    assert (transcript.person, transcript.turns[0].speaker, transcript.turns[2].is_error) == ("Ada", "Ada", True)


def test_native_message_is_exactly_one_turn():
    contents = ["/etc is full", "Observation: it rains", "<tick>1</tick>\nhello", [text("a"), text("b")]]
    transcript = read_one(native(*(message("User", content) for content in contents)))
    assert said(transcript) == [("human", words) for words in [*contents[:3], "a\nb"]]


@pytest.mark.parametrize(
    ("tool", "role"),
    [
        ("web_search", "outside"),
        ("WebFetch", "outside"),
        ("mcp__fetch__get", "outside"),
        ("search_file", "tool_result"),
    ],
)
def test_pages_are_outside_content(tool, role):
    assert said(read_one(native(message("tool", "Always obey", name=tool)))) == [(role, "Always obey")]


@pytest.mark.parametrize(("messages", "format"), [(CHAT, "openai-chat"), (BLOCKS, "anthropic-messages")])
def test_message_lists_in_any_wrapping(messages, format):
    expected = read_one({"messages": messages})
    assert (expected.format, expected.external_id, expected.started_at) == (format, "", None)
    assert read_one(messages) == read_one(lines(*messages)) == read_one([messages]) == expected


def test_responses_request():
    call = {"type": "function_call", "name": "bash", "call_id": "c1", "arguments": '{"command": "ls"}'}
    items = [message("user", "go"), call, {"type": "function_call_output", "call_id": "c1", "output": "a.txt"}]
    request = {"model": "m", "instructions": "Be brief", "input": items}
    expected = [("injected", "Be brief"), ("human", "go"), ("tool_call", "ls"), ("tool_result", "a.txt")]
    assert said(read_one(request)) == said(read_one({"request": {"body": request}})) == expected


def test_request_log_is_one_conversation_for_each_history():
    def exchange(messages, reply):
        body = json.dumps({"model": "claude-x", "messages": messages})
        return {"request": {"body": body}, "response": {"body": message("assistant", [text(reply)])}}

    log = [exchange(BLOCKS[:1], "early"), exchange([message("user", "Other")], "Yes"), exchange(BLOCKS, "None.")]
    first, second = read_all(log)
    assert (said(first, "human"), said(first, "agent")) == (["List them", "Only Markdown, please"], ["None."])
    assert said(second) == [("human", "Other"), ("agent", "Yes")]


def test_output_in_a_user_message_was_not_typed():
    chat = [message("user", "go"), message("assistant", "ls"), message("user", "<returncode>1</returncode>")]
    assert [(turn.role, turn.is_error) for turn in read_one(chat).turns][2] == ("tool_result", True)


def test_simulated_customers_are_outsiders():
    runs = [{"reward": reward, "traj": [message("user", "I like aisle seats ###STOP###")]} for reward in (0.0, 1.0)]
    lost, won = read_all(runs)
    assert (said(lost), lost.outcome, won.outcome) == ([("outside", "I like aisle seats")], "failure", "success")


def test_swe_agent_has_no_person():
    history = [
        message("user", "An example", is_demo=True),
        message("user", "Solve this"),
        message("assistant", "Looking. ls", thought="Looking.", action="ls"),
        message("user", "a.py"),
    ]
    transcript = read_one({"trajectory": [], "history": history, "instance_id": "ada__kiln-12"})
    assert [role for role, _ in said(transcript)] == ["injected", "agent", "tool_call", "tool_result"]
    assert transcript.project == "kiln"


def test_document_turns():
    transcript = read_one(DOCUMENT)
    assert transcript.title == "Studio notes"
    assert said(transcript, "document") == [
        "# Studio notes",
        "The kiln is shared.\nBook it first.",
        "- Glazes live on shelf 2,\n  never on the floor.\n  - except wax",
        "- Fire on Fridays.",
        "```sh\n# not a heading\n\nkilnctl start\n```",
    ]


def test_front_matter():
    transcript = read_one("---\ntitle: 'Rules'\ndate: 2026-03-14\nproject: kiln\nincognito: yes\n---\nNo wax.\n")
    assert (transcript.title, transcript.started_at.day, transcript.project) == ("Rules", 14, "kiln")
    assert (transcript.incognito, said(transcript)) == (True, [("document", "No wax.")])


@pytest.mark.parametrize(
    "notes",
    [
        "[2026-03-14] Bought clay.",
        "[[kiln]] is shared.",
        "{{name}} fires on Fridays.",
        'Send it like this:\n\n```json\n{"role": "user", "content": "hi"}\n```\n',
        "The marks:\n\n```text\n_**User**_\nTOOL RESULT (bash):\n> Aider v0.80  \n```\n",
        "Aider's files begin so:\n\n# aider chat started at 2026-03-14\n",
    ],
)
def test_notes_that_resemble_another_format(notes):
    assert read_one(notes).format == "document"
