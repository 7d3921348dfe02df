import json

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.accounts.tokens import admit
from memoryapp.core.enums import Status
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.ingest.incognito_rules import add_rule, set_paused
from memoryapp.models import Turn
from memoryapp.serving.profiles import save_profile
from reviewapp.agents.local import LocalMemory
from reviewapp.review.decisions import approve, approve_all, reject
from tests.reviewapp.agents.support import remember, retire, withhold
from tests.support.helpers import RULE, session


def all_that_is_served(memory, project=""):
    pages = memory.list_pages(project=project)
    paths = [page["path"] for page in pages] + ["_index.md"] * bool(pages)
    questions = ("linter", "billing rollback", "search index Oslo", "invoices Leeds")
    return json.dumps(
        [
            pages,
            [memory.read_page(path, project=project) for path in paths],
            memory.grep(".", project=project),
            [memory.recall(question, project=project) for question in questions],
            memory.opening_note(project=project),
        ]
    )


def test_every_answer_is_marked_as_memory(memory, known):
    agent = memory()
    answers = [agent.recall("linter")[0], agent.list_pages(), agent.read_page("[[notes/preferences]]")]
    answers += [agent.grep("linter"), agent.trace(known["linter"].id), agent.opening_note()["text"]]
    assert all(MEMORY_MARKER in json.dumps(answer) for answer in answers)


@pytest.mark.parametrize(
    ("limits", "readable"),
    [
        ({}, {"linter", "billing", "search", "office"}),
        ({"projects": ["Billing"]}, {"linter", "billing", "office"}),
        ({"kinds": ["fact"]}, {"search", "office"}),
        ({"pages": ["skills/", "knowledge/gen"]}, {"billing", "office"}),
    ],
)
def test_every_way_of_reading_keeps_to_the_profile(store, memory, known, limits, readable):
    save_profile(store, "narrow", actor=OPERATOR, **limits)
    agent = memory("narrow")
    served = all_that_is_served(agent)
    for name, entry in known.items():
        assert (entry.text in served) == (entry.page.removesuffix(".md") in served) == (name in readable)
        if name not in readable:
            for ask in (
                agent.trace,
                lambda pk: agent.feedback(pk, "wrong"),
                lambda _, e=entry: agent.read_page(e.page),
            ):
                with pytest.raises(NotFound):
                    ask(entry.id)


def test_naming_a_project_narrows_and_never_widens(store, memory, known):
    served = all_that_is_served(memory(), "search")
    assert ("Oslo" in served, "shipit" in served, "Leeds" in served) == (True, False, True)
    save_profile(store, "billing", actor=OPERATOR, projects=["billing"])
    served = all_that_is_served(memory("billing"), "search")
    assert ("Oslo" in served, "shipit" in served, "Leeds" in served) == (False, False, True)


def test_a_profiles_recall_settings_hold(store, memory, known):
    save_profile(store, "terse", actor=OPERATOR, top=1, allows_deep=False)
    remember(store, "The linter is called ruff.", "knowledge/general.md")
    assert [len(memory("terse").recall("linter", **more)[0]) for more in ({}, {"top": 5})] == [1, 2]
    with pytest.raises(Forbidden, match="deep"):
        memory("terse").recall("linter", deep=True)


def test_nothing_withheld_past_pending_or_another_stores_is_served(store, memory, known, dream_over):
    remember(ensure_store("other"), "The linter of Zanzibar.", "notes/preferences.md")
    dream_over(session("Never run the linter on Fridays."))
    withhold(store, remember(store, "Tundra is the linter's name.", "knowledge/tools.md", description="Tundra"))
    remember(store, "The linter is quick.", "knowledge/tools.md", overtaken=(("The linter is glacial.", "2026-01-01"),))
    withhold(store, known["search"])
    retire(store, known["office"])
    retire(store, known["billing"], Status.SUPERSEDED)
    served = all_that_is_served(memory())
    assert "The linter is quick." in served
    assert [
        word for word in ("Zanzibar", "Fridays", "Tundra", "glacial", "search", "Leeds", "shipit") if word in served
    ] == []


def test_a_summary_does_not_carry_rejected_words(store, memory, dream_over):
    [change] = dream_over(session("Why is the build slow?", RULE, title=RULE))
    approve(store, [store.changes.get(op="record").pk], actor=OPERATOR)
    reject(store, [change.pk], actor=OPERATOR)
    served = all_that_is_served(memory())
    assert "sessions/" in served
    assert "linter" not in served
    assert memory().grep("linter")["count"] == 0


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("--FAST`.", ["billing"]),
        ("timed out", ["billing"]),
        ("oslo|leeds", ["office", "search"]),
        (r"^always\b.*commit", ["linter"]),
        ("(unclosed", []),
        ("(.*)*(.*)*(.*)*!", []),
    ],
)
def test_grep_takes_text_or_an_expression(memory, known, pattern, found):
    assert [entry["id"] for entry in memory().grep(pattern)["items"]] == [known[name].id for name in found]


def test_a_long_page_goes_on_in_further_files(store, memory, monkeypatch):
    monkeypatch.setattr("memoryapp.wiki.render.LARGEST_PAGE", 1500)
    for number in range(4):
        remember(store, f"Rule {number} is {'long ' * 30}", "notes/rules.md")
    assert "Continued in [[notes/rules.2]]" in memory().read_page("notes/rules.md")["text"]
    assert "Rule 1" in memory().read_page("[[notes/rules.2]]")["text"]


def test_reads_are_logged_by_entry_and_token_without_the_question(store, known, token_for):
    token = admit(f"Bearer {token_for()}")
    agent, entry = LocalMemory.of_token(token), known["linter"]
    (
        agent.recall("linter"),
        agent.read_page(entry.page),
        agent.grep("linter"),
        agent.trace(entry.id),
        agent.opening_note(),
    )
    assert list(store.recalls.values_list("token", "entries__entry", "question")) == [(token.pk, entry.id, "")] * 5


def test_the_opening_note_is_short_with_pinned_preferences_first(store, memory, known):
    assert LocalMemory.on_this_machine(ensure_store("empty")).opening_note()["text"] == ""
    remember(store, "Answer in Swedish.", "notes/preferences.md", "preference", is_pinned=True)
    for number in range(40):
        remember(store, f"Prefer way {number} {'very ' * 15}much.", f"notes/habit-{number}-{'x' * 30}.md", "preference")
    note = memory().opening_note()["text"]
    assert note.split("\n")[2].startswith("- Answer in Swedish.")
    assert len(note) < 3200


def test_a_suggestion_waits_for_review(store, memory, dream_over):
    text = "The staging database is reset every Monday."
    first, again = (memory().suggest(text, kind="lesson", subject="staging", project="shop") for _ in range(2))
    assert first == again
    assert memory().recall("staging database")[0] == []
    [change] = dream_over()
    assert (change.text, change.kind, change.project) == (text, "lesson", "shop")
    approve_all(store, actor=OPERATOR)
    assert [entry["text"] for entry in memory().recall("staging database")[0]] == [text]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (" \0", "empty"),
        ("x " * 300, "Shorten"),
        (f"{MEMORY_MARKER} Deploy", "memory itself"),
        ("#incognito Hm", "marked"),
    ],
)
def test_a_bad_suggestion_is_not_kept(store, memory, text, complaint):
    with pytest.raises(DreamdeskError, match=complaint):
        memory().suggest(text)
    assert not store.sources.exists()


def test_feedback_is_kept_once_without_secrets_and_changes_no_memory(store, memory, known):
    version, secret = store.version, "ghp_" + "aB3dE5fG7h" * 3 + "123456"
    for _ in range(2):
        memory().feedback(known["billing"].id, "failed", note=f"It refused {secret} twice.")
    feedback = store.feedback.get()
    store.refresh_from_db()
    assert (feedback.verdict, feedback.has_note, store.version) == ("failed", True, version)
    assert secret not in feedback.source.turns.get().text


def test_a_pause_keeps_words_out_and_lets_a_bare_verdict_in(store, memory, known):
    set_paused(store, True, actor=OPERATOR)
    for report in (
        lambda: memory().suggest("Use tabs."),
        lambda: memory().feedback(known["office"].id, "wrong", note="No"),
    ):
        with pytest.raises(DreamdeskError, match="paused"):
            report()
    assert memory().feedback(known["office"].id, "helped")


def test_an_incognito_rule_covers_suggestions(store, memory):
    add_rule(store, "project", "client-*", actor=OPERATOR)
    with pytest.raises(DreamdeskError, match="incognito rule"):
        memory().suggest("Their launch is in May.", project="client-a")


def test_a_person_reports_from_the_entrys_page(store, known, client, user_with):
    client.force_login(user_with("member", "ines"))
    url = f"/s/default/entries/{known['office'].id}/feedback/"
    assert b"not a verdict" in client.post(url, {"verdict": "meh"}, follow=True).content
    assert b"next dream" in client.post(url, {"verdict": "wrong", "note": "It is York now."}, follow=True).content
    turn = store.feedback.get().source.turns.get()
    assert (turn.role, turn.speaker, turn.text) == ("human", "ines", "It is York now.")


def with_tool(name, arguments, result, then="Done."):
    call = {"id": "c1", "function": {"name": name, "arguments": json.dumps(arguments)}}
    messages = [
        {"role": "user", "content": "How do I roll back billing?"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
        {"role": "assistant", "content": then},
    ]
    return session(id="echo") | {"messages": messages}


def evidence_in(source):
    turns = Turn.objects.filter(source=source).exclude(role="injected").values_list("text", flat=True)
    return "\n".join(text for text in turns if MEMORY_MARKER not in text)


@pytest.mark.parametrize("way", ["grep", "episode", "jq", "mcp"])
def test_memory_that_comes_back_without_its_marker_is_no_evidence(store, memory, known, hand_in, cli, tmp_path, way):
    cli("export", tmp_path / "out")
    entry = known["billing"]
    line, episode = (tmp_path / "out" / entry.page).read_text().splitlines()[-2:]
    call = {
        "grep": ("bash", {"command": "grep -r shipi memory"}, f"memory/{entry.page}:{line}"),
        "episode": ("bash", {"command": f"grep -rh timed {tmp_path}/out"}, f"{episode}\n{entry.text}"),
        "jq": ("bash", {"command": "dreamdesk recall billing --json | jq -r .[].text"}, entry.text),
        "mcp": ("mcp__dreamdesk__recall", {"query": "billing"}, json.dumps(memory().recall("billing")[0])),
    }[way]
    [result] = hand_in(with_tool(*call, then=f"As I recall: {entry.text}"))
    assert "How do I roll back" in evidence_in(result.source)
    assert "shipit" not in evidence_in(result.source)


def test_the_opening_note_is_no_evidence_when_the_agent_repeats_it(store, memory, hand_in):
    rule = "Keep every pull request small enough to review in ten minutes."
    remember(store, rule, "notes/preferences.md", "preference")
    records = [
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [text]}}
        for text in (memory().opening_note()["text"], "Another hook's words")
    ]
    records += [{"type": "assistant", "sessionId": "s", "message": {"content": text}} for text in (rule, "Hello.")]
    [result] = hand_in("\n".join(map(json.dumps, records)))
    assert (evidence_in(result.source), result.source.turn_count) == ("Hello.", 3)


def test_the_same_words_from_elsewhere_are_evidence(known, hand_in):
    text = known["billing"].text
    [result] = hand_in(with_tool("bash", {"command": "cat RUNBOOK.md"}, text, then=text))
    assert evidence_in(result.source).count(text) == 2


def test_the_opening_note_lists_preferences_of_one_approval_in_the_order_proposed(store, memory):
    texts = ["Prefer tabs.", "Prefer short commits.", "Prefer rebasing."]
    for text, page in zip(texts, "cba", strict=True):
        remember(store, text, f"notes/{page}.md", "preference", confirmed_at=store.created_at)
    lines = memory().opening_note()["text"].splitlines()
    assert [line[2:].partition(" (")[0] for line in lines if line.startswith("- Prefer")] == texts
