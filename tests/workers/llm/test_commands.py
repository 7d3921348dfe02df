import threading

from tests.support.helpers import OTHER_RULE, RULE, session, wait_for, write
from tests.support.model_server import Fails, ModelServer, plain_reader


def test_check_tries_every_model_and_names_the_one_that_fails(server, cli):
    server.answer = lambda asked: Fails(404) if asked.model == "claude-sonnet-5" else {"ready": True}
    assert cli("models", "--json").json["month"]["models"] == server.asked == []
    done = cli("models", "--check", "--json")
    assert done.status == 1
    assert [each["setting"] for each in done.json["models"] if each["error"]] == ["organize_fallback"]
    assert "does not know claude-sonnet-5 " in done.err
    assert [each["requests"] for each in done.json["month"]["models"]] == [1, 1, 1, 1]
    assert "claude-haiku-5-5: $0.0000 for 1 request" in cli("models").out


def test_a_dream_that_is_killed_pays_only_for_the_request_that_was_out(desk, tmp_path):
    killed = threading.Event()

    def answer(asked):
        if asked.is_judging:
            killed.wait(60)
        return plain_reader(asked)

    desk.json("ingest", write(tmp_path / "a.json", session(RULE, OTHER_RULE, "Never commit without the linter.")))
    with ModelServer(answer) as server:
        desk.env |= {f"DREAMDESK_{name.upper()}": value for name, value in server.settings("anthropic").items()}
        with desk.start("dream") as first:
            wait_for(lambda: any(asked.is_judging for asked in server.asked))
            first.kill()
        killed.set()
        result = desk.json("dream")
    assert (result["state"], result["changes"], result["cost_usd"] > 0) == ("done", 4, True)
    assert [asked.is_judging for asked in server.asked] == [False, True, True]
