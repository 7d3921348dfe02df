import io
import json
import tempfile

import httpx2
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings

from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import DreamdeskError
from memoryapp.models import Turn
from reviewapp.agents.remote import RemoteMemory, Unavailable
from tests.support.helpers import OTHER_RULE, RULE, free_port, session

ROOT = "/api/v1/stores/default"


@pytest.fixture
def ask(client, token_for):
    tokens = {role: token_for(role=role) for role in ("agent", "reviewer")}

    def ask(path, body=None, role="agent", **options):
        headers = {"Authorization": f"Bearer {tokens[role]}"}
        url = path if path.startswith("/") else f"{ROOT}/{path}"
        if body is None:
            return client.get(url, headers=headers)
        return client.post(url, body, **{"content_type": "application/json", "headers": headers, **options})

    return ask


def test_from_a_session_to_recall(ask, cli, dream_over):
    states = [ask("sources", session(RULE, OTHER_RULE)).json()["sources"][0]["state"] for _ in range(2)]
    assert states == ["new", "unchanged"]
    kept, refused = (change.pk for change in dream_over())
    assert ask("changes", role="reviewer").json()["items"] == cli("changes", "--json").json
    assert ask("recall?q=linter").json() == []

    edit = {"action": "approve", "changes": [kept], "text": "Run the linter first."}
    assert ask("decisions", edit, "reviewer").json()["approved"] == [kept]
    done = ask("decisions", {"action": "reject", "changes": [kept, refused], "reason": "No"}, "reviewer").json()
    assert (done["rejected"], done["skipped"]) == ([refused], [kept])
    answer = ask("recall?q=linter&top=3&budget=500&deep=false")
    assert [entry["text"] for entry in answer.json()] == ["Run the linter first."]
    assert answer.json() == cli("recall", "linter", "--json").json
    assert "lexical" in answer["Dreamdesk-Notice"]
    assert [change["id"] for change in ask("changes?state=rejected", role="reviewer").json()["items"]] == [refused]
    assert ask("decisions", {"action": "undo", "changes": [kept]}, "reviewer").json()["pending"] == [kept]
    assert ask("recall?q=linter").json() == []


def test_a_token_does_only_what_its_role_may(ask, store, dream_over):
    [change] = dream_over(session(RULE))
    refused = [ask("changes"), ask("sources"), ask("decisions", {"action": "approve", "changes": [change.pk]})]
    refused += [ask("sources", session(RULE), "reviewer"), ask("suggestions", {"text": RULE}, "reviewer")]
    assert [each.status_code for each in refused] == [403] * 5
    ensure_store("other")
    there, missing = (ask(f"/api/v1/stores/{name}/recall?q=a") for name in ("other", "missing"))
    assert (there.status_code, there.content) == (404, missing.content)


def test_over_the_limit_it_says_how_long_to_wait(ask, configure):
    configure(requests_per_minute=1)
    refused = max((ask("pages") for _ in range(3)), key=lambda answer: answer.status_code)
    assert (refused.status_code, 0 < int(refused["Retry-After"]) <= 60) == (429, True)


@pytest.mark.parametrize("route", ["pages?", "grep?pattern=.&", "sources?"])
def test_lists_are_paged(ask, known, route):
    whole, *parts = (ask(f"{route}{query}", role="reviewer").json() for query in ("", "limit=3", "limit=3&offset=3"))
    assert [(len(part["items"]), part["count"]) for part in parts] == [(3, 4), (1, 4)]
    assert parts[0]["items"] + parts[1]["items"] == whole["items"]


@pytest.mark.parametrize(
    ("query", "fields", "status"),
    [
        ("incognito=true", {}, 200),
        ("", {"incognito": True}, 200),
        ("incognto=true", {}, 422),
        ("incognito=", {}, 422),
        ("incognito=true&incognito=false", {}, 422),
    ],
)
def test_an_incognito_session_is_not_stored(ask, query, fields, status):
    assert ask(f"sources?{query}", session(RULE, **fields)).status_code == status
    assert not Turn.objects.exists()


@pytest.mark.parametrize("content_type", ["application/x-www-form-urlencoded", "text/plain", "application/x-ndjson"])
def test_the_body_is_read_whatever_type_it_claims(ask, content_type):
    answer = ask("sources", json.dumps(session("Use a+b & c=d.")), content_type=content_type)
    assert (answer.status_code, Turn.objects.get(number=0).text) == (200, "Use a+b & c=d.")


def test_bad_input_is_told_why(ask):
    broken = ask("sources?name=s.json", '{"messages": [')
    assert (broken.status_code, broken.json()["errors"][0]["path"]) == (400, "s.json")
    assert "--data-binary" in ask("sources", "x", content_type="multipart/form-data; boundary=x").json()["detail"]
    assert ask("recall?q=a&top=-1").json()["detail"].startswith("query.top:")
    assert "slash" in ask("sources/", session(RULE)).json()["detail"]
    assert ask("suggestions", "{").status_code == 400
    assert ask("suggestions", {"text": " "}).status_code == 409


def test_a_large_body_never_touches_the_disk(address, token_for, settings, monkeypatch):
    spooled = []
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda file: spooled.append(file))
    body = json.dumps(session(RULE, padding=" " * 3_000_000)).encode()
    url, headers = f"{address}{ROOT}/sources", {"Authorization": f"Bearer {token_for()}"}
    assert httpx2.post(url, content=body, headers=headers, timeout=60).status_code == 200
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1000
    for content in (body[:2000], iter([body[:2000]])):  # with a length, and in chunks
        assert httpx2.post(url, content=content, headers=headers).status_code == 413
    assert spooled == []


def test_a_remote_memory_answers_as_the_local_one(address, memory, known, token_for, monkeypatch):
    monkeypatch.setattr("reviewapp.agents.remote.MOST_ITEMS", 3)

    def answers(each):
        entry = known["billing"]
        return [
            each.recall("billing", top=2, project="billing"),
            each.list_pages(),
            each.read_page(entry.page),
            each.grep("o", limit=1, offset=1),
            each.trace(entry.id),
            each.opening_note(),
            each.suggest("Räkningar går till Luleå.", kind="fact"),
            each.feedback(entry.id, "helped"),
            each.hand_in(io.BytesIO(b"{"), "s.json"),
        ]

    remote = RemoteMemory(address, token_for())
    assert answers(remote) == answers(memory())
    with pytest.raises(DreamdeskError, match="no such page"):
        remote.read_page("../secret.key")
    with pytest.raises(Unavailable, match="cannot be reached"):
        RemoteMemory(f"http://127.0.0.1:{free_port()}", "token").list_pages()


def test_schemathesis_finds_no_fault(address, known, token_for, dream_over, configure):
    configure(requests_per_minute=10**6)
    dream_over(session(OTHER_RULE))
    # No schema can say which bytes are a transcript.
    any_bytes = {"positive_data_acceptance": {"expected-statuses": [200, 400]}}
    upload = {"include-name": "POST /api/v1/stores/{store}/sources", "checks": any_bytes}
    config = schemathesis.Config.from_dict(
        {"generation": {"database": "none", "with-security-parameters": False}, "operations": [upload]}
    )
    schema = schemathesis.openapi.from_url(f"{address}/api/v1/openapi.json", config=config)
    tokens, statuses = {role: token_for(role=role) for role in ("agent", "reviewer")}, {}
    quick = settings(
        max_examples=12,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )

    def fuzz(operation, mode):
        role = "reviewer" if operation.tags == ["Reviewing"] else "agent"

        # Made-up names and ids would only ever be answered with 404.
        real = {"store": "default", "entry_id": known["billing"].id}
        path = {name: value for name, value in real.items() if f"{{{name}}}" in operation.path}
        if mode.is_negative and operation.path.endswith("trace"):  # which takes nothing else
            path = None

        @quick
        @given(operation.as_strategy(generation_mode=mode, path_parameters=path))
        def run(case):
            response = case.call_and_validate(headers={"Authorization": f"Bearer {tokens[role]}"})
            statuses.setdefault(operation.label, set()).add(response.status_code)

        run()

    for result in schema.get_all_operations():
        for mode in schemathesis.GenerationMode:
            fuzz(result.ok(), mode)
    assert len(statuses) == 12
    assert sum(200 in seen for seen in statuses.values()) >= 10
