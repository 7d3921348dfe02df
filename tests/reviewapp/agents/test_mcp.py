import json

import httpx2
import pytest
from mcp import StdioServerParameters

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store
from memoryapp.accounts.tokens import issue_token, revoke_token
from memoryapp.core.transcripts import MEMORY_MARKER
from memoryapp.serving.profiles import save_profile
from reviewapp.review.decisions import approve_all
from tests.reviewapp.agents.support import over_mcp, remember, text_of
from tests.support.helpers import RULE, session, write

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
SERVICES = ("billing", "search", "checkout")


def test_a_corrected_rollback_command_reaches_the_next_agent(address, store, token_for, dream_over):
    token, commands = token_for(), {name: f"shipit undo {name} --last" for name in SERVICES}

    def night(*said, **fields):
        body = json.dumps(session(*said, project="platform", **fields))
        headers = {"Authorization": f"Bearer {token}"}
        httpx2.post(f"{address}/api/v1/stores/default/sources", content=body, headers=headers).raise_for_status()
        dream_over()

    def served(service):
        """By a new client with no history."""
        [result] = over_mcp(address, ("recall", {"query": f"How do I roll back {service}?"}), token=token)
        entries = [entry for entry in result.structured_content["entries"] if service in entry["text"]]
        return text_of(result), entries

    night(*(f"Remember that the rollback command for {name} is `{commands[name]}`." for name in SERVICES), id="first")
    approve_all(store, actor=OPERATOR)
    others = {name: served(name)[1] for name in SERVICES[1:]}

    for day, new in ((2, "relctl revert billing --safe"), (3, "helm rollback billing --wait")):
        night(f"No, that is wrong. The rollback command for billing is now `{new}`.", id=f"day-{day}", day=day)
        assert new not in served("billing")[0]
        approve_all(store, actor=OPERATOR)
        text, [entry] = served("billing")
        assert new in entry["text"]
        assert {cited["external_id"] for cited in entry["evidence"]} == {f"day-{day}"}
        assert f"[day-{day}]" in text
        page, found = over_mcp(
            address, ("read_page", {"path": entry["page"]}), ("grep_pages", {"pattern": "billing"}), token=token
        )
        assert new in text_of(page)
        assert commands["billing"] not in text + text_of(page) + str(found.structured_content)
        commands["billing"] = new
        for name, [before] in others.items():
            assert commands[name] in before["text"]
            assert served(name)[1] == [before]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_over_http(address, store, known, token_for, mode):
    entry = known["billing"]
    listed, *reads, suggested, reported, missing = over_mcp(
        address,
        (),
        ("recall", {"query": "roll back billing"}),
        ("read_page", {"path": entry.page}),
        ("grep_pages", {"pattern": "--fast"}),
        ("trace", {"entry": entry.id}),
        ("list_pages", {"under": "skills/"}),
        ("suggest", {"text": "Billing is frozen in December."}),
        ("feedback", {"entry": entry.id, "verdict": "helped"}),
        ("trace", {"entry": 10**6}),
        token=token_for(),
        mode=mode,
    )
    writers = {tool.name for tool in listed.tools if not tool.annotations.read_only_hint}
    assert (len(listed.tools), writers) == (7, {"suggest", "feedback"})
    assert all(entry.text in text_of(result) for result in reads[:4])
    assert entry.page in text_of(reads[4])
    assert all(text_of(result).startswith(MEMORY_MARKER) for result in reads)
    assert {result.structured_content["origin"] for result in reads} == {MEMORY_MARKER}
    assert store.sources.unread().get().pk == suggested.structured_content["source"]
    assert store.feedback.get().source_id == reported.structured_content["source"]
    assert missing.is_error
    assert "no entry 1000000" in text_of(missing)


def test_a_token_decides_the_store_and_the_profile(address, store, known, token_for):
    save_profile(store, "facts", actor=OPERATOR, kinds=["fact"])
    other = issue_token(ensure_store("other"), actor=OPERATOR)[1]
    counts = [
        over_mcp(address, ("grep_pages", {"pattern": "."}), token=token)[0].structured_content["count"]
        for token in (token_for(), token_for(profile="facts"), other)
    ]
    assert counts == [4, 2, 0]


def test_a_long_page_is_read_in_parts(address, store, token_for, monkeypatch):
    monkeypatch.setattr("reviewapp.agents.tools.LONGEST_READ", 400)
    for number in range(4):
        remember(store, f"Rule {number} is {'long ' * 10}", "notes/rules.md")
    [first] = over_mcp(address, ("read_page", {"path": "notes/rules"}), token=(token := token_for()))
    offset = int(text_of(first).rpartition("offset=")[2].strip("."))
    [rest] = over_mcp(address, ("read_page", {"path": "notes/rules", "offset": offset}), token=token)
    assert (text_of(first) + text_of(rest)).count("- Rule") == 4


def test_requests_are_refused_without_a_live_token_or_from_another_site(address, store, token_for, configure):
    def ping(token, **headers):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream", **headers}
        return httpx2.post(f"{address}/mcp", json=PING, headers=headers)

    token = token_for()
    assert ping(token).status_code == 200
    assert (ping("wrong").status_code, ping("wrong").headers["WWW-Authenticate"]) == (401, "Bearer")
    assert ping(token, Origin="https://example.com").status_code == 403
    assert ping(token, Host="example.com").status_code == 421
    configure(requests_per_minute=1)
    assert max(ping(token).status_code for _ in range(3)) == 429
    revoke_token(store, store.tokens.get().pk, actor=OPERATOR)
    assert ping(token).status_code == 401


def test_over_stdio_it_keeps_to_the_project_that_it_runs_in(desk, tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    own, other = (f"The {name} service always listens on port 4410." for name in ("shop", "mill"))
    files = [
        write(tmp_path / f"{name}.json", session(RULE, f"Remember: {text}", id=name, project=name))
        for name, text in (("shop", own), ("mill", other))
    ]
    for command in (("ingest", *files), ("dream",), ("approve", "--all")):
        desk.json(*command)
    program, *arguments = map(str, [*desk.command, "mcp", "--here"])
    server = StdioServerParameters(command=program, args=arguments, env=desk.env, cwd=tmp_path / "shop")
    here, everywhere = over_mcp(
        server, ("recall", {"query": "port 4410"}), ("recall", {"query": "port 4410", "project": "*"})
    )
    assert ("shop service" in text_of(here), "mill service" in text_of(here)) == (True, False)
    assert "mill service" in text_of(everywhere)


def test_an_agent_that_was_started_incognito_can_store_nothing(desk):
    [entry] = desk.json("add", RULE)["entries"]
    program, *arguments = map(str, [*desk.command, "mcp"])
    server = StdioServerParameters(command=program, args=arguments, env=desk.env | {"DREAMDESK_INCOGNITO": "1"})
    report = {"entry": entry, "verdict": "wrong", "note": "Ask Zanzibrook."}
    calls = [("suggest", {"text": "Zanzibrook is ill."}), ("feedback", report), ("trace", {"entry": entry})]
    assert [result.is_error for result in over_mcp(server, *calls)] == [True, True, False]
    assert b"zanzibrook" not in desk.stored_bytes()
