import os
from datetime import timedelta

import pytest
import time_machine
from anthropic import Anthropic
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.models import Turn
from memoryapp.serving.profiles import save_profile
from reviewapp.agents.memory_tool import DreamdeskMemoryTool
from tests.memoryapp.erasure.support import erase_entry
from tests.reviewapp.agents.hosted_server import AGENT, STORE, said
from tests.reviewapp.agents.support import remember, retire, withhold, work
from tests.support.helpers import OTHER_RULE, RULE, free_port

THERE = "/dreamdesk/default/"


def idle(reason, **more):
    return {"type": "session.status_idle", "stop_reason": {"type": reason, **more}}


def test_pull_takes_finished_sessions_once(anthropic_api, cli, store, dream_over):
    call = {"type": "agent.tool_use", "id": "sevt_call", "name": "bash", "input": {"command": "make test"}}
    result = {"type": "agent.tool_result", "tool_use_id": "sevt_call", "content": [{"type": "text", "text": "ok"}]}
    anthropic_api.add_session("sesn_done", said("user", RULE), call, result, said("agent", "Noted."), idle("end_turn"))
    anthropic_api.add_session("sesn_busy", said("user", "Still at it."), status="running")
    anthropic_api.add_session("sesn_asking", said("user", "May I?"), idle("requires_action", event_ids=["sevt_1"]))
    anthropic_api.add_session("sesn_private", said("user", "My diagnosis."), metadata={"incognito": "true"})

    def pull():
        return {s["external_id"]: s["state"] for s in cli("pull", AGENT, "--project", "shop", "--json").json["sources"]}

    assert pull() == {"sesn_done": "new", "sesn_private": "incognito"}
    assert list(Turn.objects.order_by("number").values_list("text", flat=True)) == [RULE, "make test", "ok", "Noted."]
    assert [(change.text, change.project) for change in dream_over()] == [(RULE, "shop")]
    anthropic_api.requests.clear()
    assert pull() == {}
    assert "sesn_done" not in str(anthropic_api.requests)
    anthropic_api.add_events("sesn_done", said("user", OTHER_RULE), idle("end_turn"))
    assert pull() == {"sesn_done": "grown"}


def test_pull_takes_a_subagents_thread(anthropic_api, cli):
    created = {"type": "session.thread_created", "session_thread_id": "sthr_2", "agent_name": "helper"}
    anthropic_api.add_session("sesn_1", said("user", RULE), created, status="terminated")
    anthropic_api.threads["sesn_1"] = [{"id": "sthr_1"}, {"id": "sthr_2", "parent_thread_id": "sthr_1"}]
    anthropic_api.add_events("sthr_2", said("agent", "I looked."))
    assert cli("pull", AGENT).status == 0
    assert Turn.objects.get(text="I looked.").thread == "sthr_2"


def test_push_leaves_exactly_the_served_pages_and_no_earlier_words(anthropic_api, cli, store, known, memory):
    anthropic_api.write("/own/notes.md", "Changed", anthropic_api.write("/own/notes.md", "Theirs")["id"])
    assert len(cli("push", STORE, "--json").json["created"]) == 5
    anthropic_api.requests.clear()
    assert "0 created, 0 updated, 0 deleted" in cli("push", STORE).out
    assert {request.split()[0] for request in anthropic_api.requests} == {"GET"}

    retire(store, known["search"])
    withhold(store, known["office"])
    remember(store, OTHER_RULE, known["linter"].page, "preference")
    anthropic_api.write(f"{THERE}notes/by-an-agent.md", "Unreviewed")
    done = cli("push", STORE, "--json").json
    assert (len(done["deleted"]), done["updated"]) == (3, [f"{THERE}_index.md", THERE + known["linter"].page])
    paths = ("_index.md", known["linter"].page, known["billing"].page)
    served = {THERE + path: memory().read_page(path)["text"] for path in paths}
    assert anthropic_api.files() == served | {"/own/notes.md": "Changed"}
    history = str(anthropic_api.versions)
    assert [word for word in ("Oslo", "Leeds", "search.md", "Theirs") if word in history] == ["Theirs"]


def test_push_keeps_to_its_profile_from_then_on(anthropic_api, cli, store, known):
    save_profile(store, "skills", actor=OPERATOR, pages=["skills/"])
    cli("push", STORE, "--profile", "skills"), cli("push", STORE)
    assert sorted(anthropic_api.files()) == [f"{THERE}_index.md", THERE + known["billing"].page]


def test_the_worker_follows_and_tries_again_after_a_failure(anthropic_api, cli, store, known):
    assert cli("push", STORE, "--follow").status == cli("pull", AGENT, "--follow").status == 0
    assert work(store) == 0
    retire(store, known["search"])
    anthropic_api.add_session("sesn_1", said("user", RULE))
    anthropic_api.refusing = "DELETE"
    assert (work(store), work(store)) == (1, 0)
    assert "answered 400" in store.hosted.get(direction="push").error

    anthropic_api.refusing = ""
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        work(store)
        assert "Oslo" not in str(anthropic_api.files())
        assert store.sources.filter(external_id="sesn_1").exists()
        assert cli("push", STORE, "--remove").status == 0
        retire(store, known["office"])
        assert work(store) == 0


def test_an_erasure_reaches_what_was_pushed_and_sends_nothing_new(anthropic_api, cli, store, known):
    leaving = remember(store, OTHER_RULE, known["linter"].page, "preference", episodes=("It broke Zanzibrook.",))
    cli("push", STORE)
    remember(store, "Never sent.", known["linter"].page, "preference")
    remember(store, "Never sent either.", "knowledge/later.md")
    before = anthropic_api.files()
    receipt = erase_entry(store, leaving.id)
    page = THERE + leaving.page
    assert anthropic_api.files() == before | {page: before[page].partition(f"- {OTHER_RULE}")[0]}
    assert "Zanzibrook" not in str(anthropic_api.versions)
    assert receipt.beyond_reach[-1].endswith("cleared of the text but not searched")

    assert cli("erase", "--everything", "--yes").status == 0
    assert anthropic_api.files() == {}
    assert not any(version["content"] for version in anthropic_api.versions)


def test_an_erasure_ends_without_a_memory_store_that_refuses_and_says_so(anthropic_api, cli, store, known):
    cli("push", STORE)
    anthropic_api.refusing = "DELETE"
    receipt = erase_entry(store, known["search"].id)
    assert receipt.outcome == "verified"
    assert receipt.beyond_reach[-1] == f"The hosted memory store {STORE}, until it is pushed again"
    assert "hosted memory stores" not in receipt.erasure.searched


def test_a_failure_names_its_cause(anthropic_api, cli, store, monkeypatch):
    assert "Check the id" in cli("push", "memstore_typo").err
    assert "not an id" in cli("pull", "a/b").err
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another")
    assert "Check the key" in cli("pull", AGENT).err
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "Set ANTHROPIC_API_KEY" in cli("push", STORE).err
    assert not store.hosted.exists()


def test_a_hosted_dreams_output_is_imported_without_what_we_pushed(anthropic_api, cli, known, dream_over):
    anthropic_api.write("/topics/releases.md", "# Releases\n\n- 2026-02-03: Releases are cut on Tuesdays.\n")
    cli("push", STORE)
    report = cli("import-memory", "--memory-store", STORE, "--json").json
    assert (len(report["sources"]), len(report["skipped"]), report["errors"]) == (1, 5, [])
    assert [(c.text, str(c.observed_at.date())) for c in dream_over()] == [
        ("Releases are cut on Tuesdays.", "2026-02-03")
    ]


@pytest.fixture
def model_uses(anthropic_api, address, token_for):
    """Runs the SDK's tool runner with a model that gives these commands. Returns each result, and if it is an error."""

    def model_uses(*commands, url=address):
        anthropic_api.script, anthropic_api.tool_results = list(commands), []
        tool, messages = DreamdeskMemoryTool(url, token_for()), [{"role": "user", "content": "Go."}]
        with Anthropic() as client:
            client.beta.messages.tool_runner(model="any", max_tokens=99, tools=[tool], messages=messages).until_done()
        return [(str(result["content"]), bool(result.get("is_error"))) for result in anthropic_api.tool_results]

    return model_uses


def test_the_memory_tool_reads_approved_pages(model_uses, known):
    entry = known["billing"]
    paths = ("/memories", "/memories/skills/", f"/memories/{entry.page}")
    top, folder, page, part = model_uses(
        *({"command": "view", "path": path} for path in paths),
        {"command": "view", "path": paths[2], "view_range": [13, 13]},
    )
    assert all(text.startswith(MEMORY_MARKER) and not failed for text, failed in (top, folder, page, part))
    assert (top[0].count("/memories/"), folder[0].count("/memories/")) == (4, 1)
    assert entry.episodes[0] in page[0]
    assert part[0].split("\n")[1].startswith(f"    13\t- {entry.text}")


def test_what_the_memory_tool_writes_is_only_suggested(model_uses, store, known, memory):
    page, office = (f"/memories/{known[name].page}" for name in ("billing", "office"))
    line = memory().read_page(known["office"].page)["text"].splitlines()[-1]
    version = store.version
    results = model_uses(
        {
            "command": "create",
            "path": "/memories/deploys.md",
            "file_text": "# Deploys\n- One is Blue.\n- Two is Red.\n",
        },
        {"command": "insert", "path": page, "insert_line": 9, "insert_text": "- Tell support first.\n"},
        {"command": "str_replace", "path": page, "old_str": "billing --fast", "new_str": "billing --safe"},
        {"command": "str_replace", "path": office, "old_str": line, "new_str": ""},
        {"command": "create", "path": "/memories/private.md", "file_text": "#incognito\nMy diagnosis."},
    )
    assert [failed for _, failed in results] == [False] * 5
    suggested = Turn.objects.filter(source__format="suggestion").order_by("pk")
    assert list(suggested.values_list("text", "source__title")) == [
        ("One is Blue.", "Deploys"),
        ("Two is Red.", "Deploys"),
        ("Tell support first.", "billing rollback"),
        ("Roll back billing with `shipit undo billing --safe`.", "billing-rollback"),
    ]
    assert list(store.feedback.values_list("entry", "verdict")) == [(known["office"].id, "wrong")]
    store.refresh_from_db()
    assert store.version == version


def test_what_the_memory_tool_cannot_do_is_told_to_the_model(model_uses, store, known):
    page = f"/memories/{known['linter'].page}"
    results = model_uses(
        {"command": "delete", "path": page},
        {"command": "rename", "old_path": page, "new_path": "/memories/x.md"},
        {"command": "view", "path": "/memories/../secret.key"},
        {"command": "view", "path": "/memories/none.md"},
        {"command": "create", "path": page, "file_text": "# Only a heading"},
    )
    results += model_uses({"command": "view", "path": "/memories"}, url=f"http://127.0.0.1:{free_port()}")
    assert [failed for _, failed in results] == [True] * 6
    assert "cannot be reached" in results[-1][0]
    assert not store.sources.unread().exists()


def test_push_takes_the_address_and_workspace_as_a_dream_does(anthropic_api, cli, known, configure):
    key, url = os.environ["ANTHROPIC_API_KEY"], f"{os.environ['ANTHROPIC_BASE_URL']}/v1/"
    configure(model_provider="anthropic", model_api_key=key, model_base_url=url, model_workspace_id="wrkspc_01AB")
    assert len(cli("push", STORE, "--json").json["created"]) == 5
    assert anthropic_api.workspace == "wrkspc_01AB"
