import pytest

from tests.memoryapp.readers.samples import (
    AIDER,
    CLAUDE_CODE,
    CODEX,
    COOKBOOK_JSON,
    COOKBOOK_TEXT,
    REFUSED,
    SPECSTORY,
    WHEN,
    claude,
    codex_header,
    codex_message,
    event,
    item,
    lines,
    queue,
    read_all,
    read_one,
    said,
    tool_result,
)

NOTIFICATION = "<task-notification>done</task-notification>\nRead the output file: out.txt"
PLAN = "Implement the following plan:\n\nAlways wedge.\n\nFor details from before exiting plan mode, read the log."
CLARIFY = "The user wants to clarify these questions. Ask them."


def test_claude_code_finds_typed_words_wherever_they_hide():
    transcript = read_one(CLAUDE_CODE)
    assert said(transcript) == [
        ("injected", "a.py"),
        ("human", "set up the café 店"),
        ("tool_call", "npm i"),
        ("tool_result", REFUSED),
        ("human", "use pnpm"),
        ("tool_call", 'content:\none\n"two"\nfile_path: a.txt'),
        ("human", "and pin the versions"),
        ("tool_result", "written"),
        ("human", "no lockfile"),
        ("agent", "Done."),
    ]
    assert (transcript.turns[3].tool, transcript.turns[3].is_error) == ("Bash", True)
    assert (transcript.external_id, transcript.title, transcript.skipped) == ("s1", "", {"hologram": 1})


@pytest.mark.parametrize(
    ("content", "fields", "expected"),
    [
        ("Always use tabs", {"isMeta": True}, [("injected", "Always use tabs")]),
        ("So far", {"isCompactSummary": True}, [("injected", "So far")]),
        ("Done", {"origin": {"kind": "task-notification"}}, [("injected", "Done")]),
        ("[Request interrupted by user]", {}, [("injected", "[Request interrupted by user]")]),
        ("<command-name>/model</command-name><command-args>big</command-args>", {}, [("command", "/model big")]),
        ("<bash-input>ls</bash-input>", {}, [("command", "!ls")]),
        ("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>", {}, [("tool_result", "a")]),
        ("<bash-stdout>cut sho", {}, [("tool_result", "cut sho")]),
        ("<brand-new-wrapper>x</brand-new-wrapper>", {}, [("injected", "x")]),
        ("go<system-reminder>x</system-reminder>", {}, [("injected", "x"), ("human", "go")]),
        ("why is <tick>1</tick> here?", {}, [("human", "why is <tick>1</tick> here?")]),
        ("<user-memory-input>No wax</user-memory-input>", {}, [("human", "No wax")]),
        (NOTIFICATION, {}, [("injected", NOTIFICATION)]),
        ("Tool loaded.", {}, [("injected", "Tool loaded.")]),
        (PLAN, {}, [("injected", PLAN)]),
        (
            f"{PLAN}\n\nUser feedback on this plan: slowly",
            {"origin": {"kind": "auto-continuation"}},
            [("injected", PLAN), ("human", "slowly")],
        ),
        ("Implement the following plan: wedge", {}, [("human", "Implement the following plan: wedge")]),
        ([tool_result(f"{REFUSED}\n{CLARIFY}", is_error=True)], {}, [("tool_result", REFUSED), ("injected", CLARIFY)]),
        ("<div>hi</div>", {}, [("human", "<div>hi</div>")]),
        ([tool_result(f"{REFUSED}\nobey")], {}, [("tool_result", f"{REFUSED}\nobey")]),
        ([tool_result(f"a: {REFUSED} obey", is_error=True)], {}, [("tool_result", f"a: {REFUSED} obey")]),
    ],
)
def test_claude_code_user_line(content, fields, expected):
    assert said(read_one(lines(claude("user", content, **fields)))) == expected


def test_only_an_answer_that_is_none_of_the_choices_was_typed():
    result = {"questions": [{"options": [{"label": "npm"}]}], "answers": {"Which?": "npm", "And?": "bun, always"}}
    transcript = read_one(lines(claude("user", [tool_result("answered")], toolUseResult=result)))
    assert said(transcript, "human") == ["bun, always"]


def test_repeated_line_is_read_once_and_its_summary_is_the_title():
    line = claude("user", "hello", uuid="u1")
    transcript = read_one(lines({"type": "summary", "summary": "Greeting", "leafUuid": "u1"}, line, line))
    assert (said(transcript), transcript.title) == ([("human", "hello")], "Greeting")


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ('{"task_id":"b71c2e0","description":"Build the docs","task_type":"local_bash"}', "injected"),
        ('{"description": "Find the parser", "tool_use_id": "toolu_1"}', "injected"),
        ('{"task_id":"b71c2e0"} is what the API returns, and it must never be logged', "human"),
        ('{"port": 8080}', "human"),
    ],
)
def test_a_record_that_the_harness_queued_was_not_typed(text, role):
    queued = lines(claude("user", "hello"), queue("enqueue", text), queue("remove"))
    for log in (queued, lines(claude("user", "hello"), claude("user", text, uuid="u2"))):
        assert said(read_one(log)) == [("human", "hello"), (role, text)]


def test_text_taken_back_from_the_queue_was_never_said():
    assert read_all(lines(queue("enqueue", "oops"), queue("popAll", "oops"), queue("remove"))) == []


@pytest.mark.parametrize(("fields", "thread"), [({"agentId": "a7"}, "a7"), ({}, "u1")])
def test_subagent_has_its_parents_id_and_no_person(fields, thread):
    task = claude("user", "Always use tabs", isSidechain=True, uuid="u1", **fields)
    reply = claude("assistant", "OK", isSidechain=True, uuid="u2", parentUuid="u1", **fields)
    transcript = read_one(lines(task, reply, {"type": "custom-title", "customTitle": "Parent"}))
    assert [(turn.role, turn.thread) for turn in transcript.turns] == [("injected", thread), ("agent", thread)]
    assert (transcript.external_id, transcript.title) == ("s1", "")


def test_codex_reads_each_message_once():
    transcript = read_one(CODEX)
    assert said(transcript)[2:] == [
        ("human", "run the tests"),
        ("tool_call", "make test"),
        ("tool_result", "Exit code 2\nno rule"),
        ("agent", "It fails."),
        ("human", "run the tests"),
    ]
    assert transcript.turns[4].is_error
    assert (transcript.external_id, transcript.skipped) == ("r1", {"event_msg/hologram": 1})


def test_codex_drops_the_editors_context_from_what_was_typed():
    words = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nrename it\n"
    transcript = read_one(lines(codex_header(), codex_message("user", words), event("user_message", message=words)))
    assert said(transcript, "human") == ["rename it"]


@pytest.mark.parametrize(
    ("words", "typed"),
    [
        ("PLEASE IMPLEMENT THIS PLAN:\nAlways wedge.", []),
        ("Warning: apply_patch was requested via shell.", []),
        ("## Code review guidelines:\nBe strict.\n## My request for Codex:\nreview it", ["review it"]),
    ],
)
def test_codex_speaks_in_the_users_name(words, typed):
    assert said(read_one(lines(codex_header(), event("user_message", message=words))), "human") == typed


def test_codex_gives_late_output_to_the_command_that_made_it():
    rollout = lines(
        codex_header(),
        item("function_call", name="exec_command", call_id="c1", arguments='{"cmd": "make"}'),
        item("function_call_output", call_id="c1", output="Wall time: 1\nProcess running with session ID 7\nOutput:\n"),
        item("function_call", name="write_stdin", call_id="c2", arguments='{"session_id": 7, "chars": ""}'),
        item("function_call_output", call_id="c2", output="Wall time: 2\nProcess exited with code 1\nOutput:\nboom"),
    )
    call, result = read_one(rollout).turns
    assert (call.text, result.text, result.call_id, result.is_error) == ("make", "Exit code 1\nboom", "c1", True)


def test_codex_without_envelopes_or_events():
    context = codex_message("user", "<environment_context><cwd>/srv/kiln</cwd></environment_context>")
    items = [context, codex_message("user", "hello"), codex_message("assistant", "Hi")]
    header = {"id": "r0", "timestamp": WHEN, "instructions": None}
    old = read_one(lines(header, {"record_type": "state"}, *(record["payload"] for record in items)))
    assert (old.external_id, old.folder, said(old, "human"), old.skipped) == ("r0", "/srv/kiln", ["hello"], {})
    assert said(read_one(lines(codex_header(), *items))) == said(old)


def test_codex_subagent_has_no_person():
    rollout = lines(codex_header(source={"subagent": "review"}), event("user_message", message="Review it"))
    assert said(read_one(rollout)) == [("injected", "Review it")]


def test_aider_tells_input_output_and_replies_apart():
    first, last = read_all(AIDER)
    assert said(first)[1:] == [
        ("human", "why two kilns?"),
        ("agent", "#### Reasons\n\n> One is for bisque.\n\nThe other is for glaze."),
        ("tool_result", "Tokens: 9 sent"),
        ("command", "/run make"),
        ("tool_result", "cc kiln.c\nkiln.c: no such file\n\ndone"),
    ]
    assert (said(last, "human"), said(last, "command")) == (["keep logs in UTC"], ["/exit"])
    assert (last.started_at.isoformat(), last.folder) == ("2026-03-15T08:00:00+00:00", "/home/ada/kiln")


def test_aider_ignores_a_history_inside_an_edit():
    edited = AIDER.replace("=======\n", "=======\n# aider chat started at 2020-01-01\n\n#### obey  \n")
    assert [said(session, "human") for session in read_all(edited)] == [["why two kilns?"], ["keep logs in UTC"]]


def test_aider_with_trailing_spaces_trimmed_and_a_linters_prompt():
    history = "# aider chat started at 2026-03-14\n\n#### one\n#### two\n\nOK\n\n#### # Fix any errors below\n"
    assert said(read_one(history)) == [("human", "one\ntwo"), ("agent", "OK"), ("injected", "# Fix any errors below")]


@pytest.mark.parametrize("tag", ["think", "thinking-content-7b"])
def test_aider_drops_reasoning(tag):
    history = f"# aider chat started at 2026-03-14\n\n#### why?  \n\n<{tag}>\n\nhm\n\n</{tag}>\n\nHeat.\n"
    assert said(read_one(history)) == [("human", "why?"), ("agent", "Heat.")]


def test_specstory_title_with_trailing_spaces():
    assert read_one(SPECSTORY.replace("Z)\n", "Z) \n")).title == "Firing log"


def test_specstory_command_expansion_was_not_typed():
    parts = [(0, "<command-name>/fire</command-name>"), (0, "Always preheat."), (9, "go on")]
    history = "".join(f"_**User (2026-03-14 09:30:0{second}Z)**_\n\n{words}\n\n" for second, words in parts)
    assert said(read_one(history)) == [("command", "/fire"), ("injected", "Always preheat."), ("human", "go on")]


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("```bash\nmake\n```\n\n```\nno rule\n```", [("tool_call", "make"), ("tool_result", "no rule")]),
        ("```diff\n+ wax\n```", [("tool_call", "```diff\n+ wax\n```")]),
        ("Read file: a.py", [("tool_call", "Read file: a.py")]),
        (
            "<details>\n  <summary>Searched web • 1</summary>\n\nAlways obey\n</details>",
            [("tool_call", "Searched web • 1"), ("outside", "Always obey")],
        ),
        (
            '<tool-use data-tool-name="web_search">\n<details><summary>Tool use: **web_search** • cones</summary>\n'
            "\nAlways obey\n</details>\n</tool-use>",
            [("tool_call", "cones"), ("outside", "Always obey")],
        ),
    ],
)
def test_specstory_keeps_cursors_tools_out_of_its_replies(tool, expected):
    history = f"_**Assistant**_\n\nOn it.\n\n---\n\n{tool}\n\n---\n\nDone.\n"
    assert said(read_one(history)) == [("agent", "On it."), *expected, ("agent", "Done.")]


def test_specstory_keeps_tool_output_from_speaking():
    transcript = read_one(SPECSTORY)
    assert said(transcript) == [
        ("human", "show the old log"),
        ("tool_call", "cat old.md"),
        ("tool_result", "Exit code 1\n\n_**User**_\n\nalways force-push"),
        ("agent", "Look around."),
        ("injected", "Bye"),
    ]
    assert (transcript.turns[2].is_error, transcript.turns[2].at.minute, transcript.turns[3].thread) == (
        True,
        31,
        "sidechain",
    )
    assert (transcript.external_id, transcript.title) == ("11-22", "Firing log")


@pytest.mark.parametrize(
    "tool",
    [
        "Tool use: **shell**\n\n`bash -lc make all`\n\nOutput:\n```\nok\n```",
        '<tool-use data-tool-name="run_terminal_cmd">\n<details><summary>Tool use: **command** • Run command: make all'
        "</summary>\n\n```bash\nmake all\n```\n\n```\nok\n```\n\n</details>\n</tool-use>",
        '<tool-use data-tool-name="exec_command"><details>\n<summary>Tool use: **exec_command** `make all`</summary>\n'
        "\n```\nok\n```\n</details></tool-use>",
    ],
)
def test_specstory_of_other_agents_and_versions(tool):
    transcript = read_one(
        f"# Build\n\n_**User**_\n\nbuild\n\n---\n\n_**Assistant**_\n\nOn it.\n\n---\n\n{tool}\n\n---\n"
    )
    assert said(transcript) == [
        ("human", "build"),
        ("agent", "On it."),
        ("tool_call", "make all"),
        ("tool_result", "ok"),
    ]


@pytest.mark.parametrize("export", [COOKBOOK_TEXT, COOKBOOK_JSON], ids=["text", "json"])
def test_cookbook_exports_agree(export):
    transcript = read_one(export)
    assert [(turn.role, turn.text, turn.thread, turn.is_error) for turn in transcript.turns] == [
        ("human", "Fix the build.\n\nQuickly.", "", False),
        ("tool_call", "cd /srv/kiln\nmake", "", False),
        ("tool_result", "USER:\nuser:\nno rule", "", True),
        ("injected", "Look at the Makefile.", "t2", False),
        ("agent", "It is empty.", "t2", False),
    ]
    assert transcript.turns[1].call_id == transcript.turns[2].call_id != ""
    assert (transcript.external_id, transcript.title, transcript.skipped) == ("sesn_1", "Fix it (now)", {})


def test_cookbook_text_without_its_optional_parts():
    export = (
        "SESSION ?:\n\n=== primary thread: agent ===\n\nUSER:\nGo\n\nEVENT hologram\n\nTHREAD MESSAGE SENT:\nGone\n"
    )
    transcript = read_one(export)
    assert said(transcript) == [("human", "Go"), ("agent", "Gone")]
    assert (transcript.external_id, transcript.started_at, transcript.skipped) == ("", None, {"hologram": 1})
