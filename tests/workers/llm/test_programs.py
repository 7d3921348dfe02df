"""The providers that run the user's own agent, with fake programs and no real one on PATH."""

import signal
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.urls import reverse

from memoryapp.access.permissions import OPERATOR, SCHEDULE, Actor
from memoryapp.accounts.stores import ensure_store
from reviewapp.agents import hooks
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.dreams.pauses import why_paused
from reviewapp.monitoring.store_status import mornings
from reviewapp.review.decisions import approve
from reviewapp.spending.night_caps import night_start
from tests.support.agent_server import COMMANDS, LIMIT, TOOL, AgentServer, Prints
from tests.support.helpers import OTHER_RULE, RULE, program, session, wait_for, write
from tests.support.model_server import plain_reader
from tests.workers.llm.conftest import claims
from workers.llm.asking import TRIES
from workers.llm.wire import Ending
from workers.runner import finish_dream

THIRD_RULE = "Always run the linter before you push."
both = pytest.mark.parametrize("provider", COMMANDS)


@pytest.fixture
def provider():
    return "claude-code"


@pytest.fixture
def agent(provider, tmp_path, monkeypatch):
    """A signed-in fake on PATH, here and in a `desk` that is asked for afterwards."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "env", "ps"):
        (folder / name).symlink_to(program(name))
    variables = {"PATH": folder, "HOME": tmp_path, "CODEX_HOME": tmp_path / "codex"}
    for name, value in (variables | {"DREAMDESK_MODEL_PROVIDER": provider}).items():
        monkeypatch.setenv(name, str(value))
    write(tmp_path / "codex" / "auth.json", "{}")
    with AgentServer() as server:
        server.install_fake(provider, folder)
        yield server


@pytest.fixture
def server(agent, provider, store, configure, monkeypatch):
    monkeypatch.setattr("workers.llm.asking.FIRST_WAIT", 0)
    configure(model_provider=provider)
    return agent


def apart(*rules):
    """A session for each rule, each of which takes a request of its own."""
    return [session(rule, id=f"s{day}", day=day, project=f"p{day}") for day, rule in enumerate(rules, 1)]


def scheduled(store):
    finish_dream(started := start_dream(store, actor=SCHEDULE))
    return started


def next_night():
    return time_machine.travel(night_start() + timedelta(days=1, minutes=1))


def living_in(group):
    listed = subprocess.run(["ps", "-eo", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return sum(line.split()[0] == str(group) and "Z" not in line for line in listed.splitlines())


@both
def test_a_program_gets_its_text_on_standard_input_and_none_of_our_keys(server, dream, store, configure, monkeypatch):
    inherited = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "CLAUDE_CODE_USE_BEDROCK",
        "CODEX_API_KEY",
        "OPENAI_BASE_URL",
    )
    for name in (*inherited, "DREAMDESK_DATABASE_URL"):
        monkeypatch.setenv(name, "inherited")
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    configure(model_api_key="inherited", model_base_url="http://127.0.0.1:9/inherited")
    store.instructions = "Keep nothing about customers."
    store.save(update_fields=["instructions"])
    done = dream(session(RULE))
    assert (done.state, claims(done), done.cost_usd) == ("done", [RULE], 0)
    assert done.readings.get().model in ("claude-code/sonnet", "codex/default")
    start = server.received[0]
    assert RULE in start["input"]
    assert store.instructions in start["files"]["instructions.md"]
    assert [
        word for word in ("linter", "customers", "inherited") if word in f"{start['arguments']}{start['variables']}"
    ] == []
    assert start["variables"]["https_proxy"] == "http://127.0.0.1:9"
    assert (start["found"], Path(start["folder"]).parent.exists()) == ([], False)


def test_our_own_hooks_do_nothing_inside_a_program(server, cli, monkeypatch, tmp_path):
    assert cli("models", "--check").status == 0
    for name, value in server.received[0]["variables"].items():
        monkeypatch.setenv(name, value)
    (folder := tmp_path / "connection").mkdir()
    assert hooks.main("mcp", str(folder)) == 0
    assert list(folder.iterdir()) == []


@both
def test_a_tool_event_fails_the_request_whatever_follows(server, cli):
    server.script = [TOOL]
    checked = cli("models", "--check")
    assert (checked.status, len(server.asked)) == (1, 1)
    assert "tried to use a tool" in checked.err


@both
def test_a_usage_limit_pauses_the_night_and_the_next_goes_on(server, dream, store, cli):
    server.script = [plain_reader, LIMIT]
    paused = dream(*apart(RULE, OTHER_RULE, THIRD_RULE))
    assert "has reached its usage limit (You've hit your" in why_paused(paused)
    assert "The dream is paused" in cli("status").out
    assert "paused" in mornings([store])[0].alerts[-1]
    scheduled(store)
    assert len(server.asked) == 2
    assert set(paused.readings.values_list("state", "source__failed_nights")) == {("read", 0), ("waiting", 0)}
    with next_night():
        done = scheduled(store)
    assert (done.pk, done.state, claims(done)) == (paused.pk, "done", sorted([RULE, OTHER_RULE, THIRD_RULE]))
    assert len(server.readings) == 4


def test_a_limit_that_the_organizer_meets_loses_nothing_and_a_person_may_try_again(server, dream, store, cli, hand_in):
    server.answer = lambda asked: LIMIT if asked.is_judging else plain_reader(asked)
    hand_in(session(RULE, THIRD_RULE))
    paused = cli("dream", "--json")
    assert (paused.status, paused.json["state"], server.asked[-1].is_judging) == (1, "paused", True)
    server.answer = plain_reader
    done = dream()
    assert (done.pk, done.state, claims(done), len(server.readings)) == (
        paused.json["id"],
        "done",
        [RULE, THIRD_RULE],
        1,
    )


def test_the_console_says_why_a_dream_is_paused_and_lets_it_go_on(server, dream, store, client, user_with):
    server.script = [LIMIT]
    paused = dream(session(RULE))
    client.force_login(user_with("reviewer"))
    for page in (
        reverse("dreams", args=[store.name]),
        reverse("dream", args=[store.name, paused.pk]),
        reverse("review", args=[store.name]),
    ):
        text = client.get(page).text
        assert ("resets 5am" in text, "waits for answers" in text) == (True, False)
    client.post(reverse("dream-now", args=[store.name]))
    finish_dream(paused)
    assert claims(paused) == [RULE]


def test_the_nights_requests_are_capped_over_all_stores(server, dream, store, configure, hand_in):
    configure(nightly_requests=2)
    assert "Raise nightly_requests" in why_paused(dream(*apart(RULE, OTHER_RULE, THIRD_RULE)))
    hand_in(session(RULE), into=(other := ensure_store("other")))
    finish_dream(others := start_dream(other, actor=OPERATOR))
    assert (bool(why_paused(others)), len(server.asked)) == (True, 2)
    with next_night():
        assert scheduled(store).state == "done"
    assert len(server.readings) == 3


def test_a_request_that_could_pass_the_nights_tokens_is_not_sent(server, dream, configure):
    configure(nightly_tokens=20_000)
    assert "Raise nightly_tokens" in why_paused(dream(session(RULE)))
    assert server.asked == []
    configure(nightly_tokens=200_000)
    assert claims(dream()) == [RULE]


def test_a_limit_stops_a_trial_until_it_is_resumed(server, cli, dream, store, tmp_path):
    approve(store, [change.pk for change in dream(session(RULE)).changes.all()], actor=OPERATOR)
    server.answer, server.script = {"answer": "The linter."}, [LIMIT]
    tasks = write(tmp_path / "tasks.json", {"question": "What comes before a commit?", "expect": "linter"})
    assert "Wait until that is lifted, and resume the trial." in cli("trial", "--tasks", tasks).err
    assert cli("trial", store.trials.get().pk, "--resume", "--json").json["state"] == "done"


@pytest.mark.parametrize("whose", ["a member's", "another speaker's"])
def test_a_store_with_other_peoples_sessions_is_refused(server, dream, hand_in, user_with, cli, whose):
    theirs = session(OTHER_RULE, id="s2")
    theirs["messages"][0]["name"] = "Ines Berg" if whose == "a member's" else "Omar"
    hand_in(theirs, actor=Actor.of(user_with("member")) if whose == "a member's" else OPERATOR)
    done = dream(session(RULE))
    assert done.readings.filter(state="skipped", error__contains="holds other people's sessions").count() == 2
    assert "holds other people's sessions" in cli("doctor").out
    assert server.asked == []


def test_one_persons_first_and_full_name_are_not_two_people(server, dream):
    named = session(OTHER_RULE, id="s2")
    named["messages"][0]["name"] = "ines berg"
    assert claims(dream(session(RULE), named)) == [RULE, OTHER_RULE]


def test_names_that_are_linked_to_one_member_are_one_person(server, dream, hand_in, cli):
    named = session(OTHER_RULE, id="s2")
    named["messages"][0]["name"] = "iberg"
    assert "--link NAME NAME" in dream(session(RULE), named).readings.first().error
    cli("member", "me", "--role", "owner")
    cli("member", "me", "--link", "Ines Berg", "iberg")
    assert claims(dream()) == [RULE, OTHER_RULE]


@pytest.mark.parametrize(
    ("provider", "lines", "words"),
    [
        ("claude-code", ["error: unknown option '--safe-mode'"], "unknown option '--safe-mode'. Update it"),
        ("claude-code", [{"type": "system", "subtype": "init", "tools": ["Bash"]}], "started with tools"),
        (
            "claude-code",
            [{"type": "assistant", "error": "authentication_failed"}, {"type": "result", "is_error": True}],
            "not signed in. Run `claude auth login`",
        ),
        ("claude-code", [{"type": "system", "subtype": "init", "apiKeySource": "apiKeyHelper"}], "a key instead"),
        ("codex", ["error: unexpected argument '--ephemeral'", "Usage: codex exec"], "unexpected argument"),
        ("codex", [{"type": "turn.failed", "error": {"message": "unexpected status 401"}}], "Run `codex login"),
    ],
)
def test_a_program_that_is_not_ready_parks_nothing(server, dream, lines, words):
    server.script = [Prints(lines)]
    reading = dream(session(RULE)).readings.get()
    assert (reading.state, reading.source.failed_nights, len(server.asked)) == ("skipped", 0, 1)
    assert words in reading.error


def test_doctor_finds_the_program_without_running_it(server, cli, tmp_path):
    assert "Tonight 0 of 100 requests" in cli("doctor").out
    (tmp_path / "bin" / "claude").unlink()
    assert "not on Dreamdesk's PATH" in cli("doctor").out
    assert "not on Dreamdesk's PATH" in cli("models", "--check").err
    assert server.asked == []


@pytest.mark.parametrize("provider", ["codex"])
def test_a_sign_in_that_codex_renews_reaches_its_own_home(server, cli, tmp_path):
    def renew(asked):
        link = Path(server.received[-1]["variables"]["CODEX_HOME"], "auth.json")
        assert link.resolve() == tmp_path / "codex" / "auth.json"
        write(link.with_name("new"), "renewed").replace(link)
        return {"ready": True}

    server.script = [renew]
    assert cli("models", "--check").status == 0
    assert (tmp_path / "codex" / "auth.json").read_text() == "renewed"


def test_a_program_that_hangs_is_killed_with_its_children(server, cli, configure, monkeypatch):
    monkeypatch.setitem(TRIES, Ending.TIMED_OUT, 1)
    configure(model_timeout_seconds=2)
    server.answer = Prints(hangs=True)
    assert "timed out after 2 seconds" in cli("models", "--check").err
    wait_for(lambda: not living_in(server.received[0]["pid"]), 5)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_program_ends_with_the_process_that_started_it(agent, desk, tmp_path, how):
    agent.script = [Prints(hangs=True)]
    desk.json("ingest", write(tmp_path / "session.json", session(RULE)))
    dreaming = desk.start("dream")
    start = wait_for(lambda: agent.received)[0]
    wait_for(lambda: living_in(start["pid"]) == 2)
    dreaming.send_signal(how)
    dreaming.communicate(timeout=30)
    wait_for(lambda: not living_in(start["pid"]) and not Path(start["folder"]).parent.exists(), 10)
    assert desk.sql("SELECT state FROM reviewapp_reading") == [("waiting",)]
