import io
import json
from dataclasses import replace

import pytest

from memoryapp.core.errors import DreamdeskError
from reviewapp.installation.config import load_config
from tests.support.helpers import OTHER_RULE, ROOT, RULE, git, session, tree, write

CORPUS = ROOT.parent / "shared" / "corpus"
EVIDENCE = {"source", "external_id", "turn", "quote"}
ENTRY = {"id", "kind", "status", "text", "page", "project", "observed_at", "episodes", "evidence"}


@pytest.fixture
def inbox(tmp_path):
    return write(tmp_path / "in" / "s.json", session(RULE, OTHER_RULE, project="atlas")).parent


def test_the_json_of_the_whole_path(cli, inbox, monkeypatch):
    ingested = cli("ingest", inbox, "--json").json
    [source] = ingested["sources"]
    expected = {"external_id": "s1", "format": "native", "turns": 4, "human_turns": 2, "state": "new"}
    assert (expected.items() <= source.items(), ingested["errors"]) == (True, [])
    assert [each["state"] for each in cli("sources", "--json").json] == ["unread"]

    dream, changes = cli("dream", "--json").json, cli("changes", "--json").json
    assert {
        "state": "done",
        "sources": 1,
        "changes": len(changes),
        "dropped": 0,
        "cost_usd": 0,
    }.items() <= dream.items()
    first, second = changes[:2]
    assert {"dream": dream["id"], "op": "add", "text": RULE, "state": "pending", "risk": "low"}.items() <= first.items()
    assert first["evidence"][0].keys() >= EVIDENCE
    assert cli("dream", "--json").json["changes"] == 0

    assert cli("approve", first["id"], "--json").json == {"version": 2, "approved": [first["id"]], "skipped": []}
    assert cli("reject", second["id"], "--reason", "No", "--json").json["rejected"] == [second["id"]]
    [entry] = cli("entries", "--json").json
    assert entry.keys() >= ENTRY
    assert (entry["project"], entry["observed_at"]) == ("atlas", "2026-03-01T09:00:00+00:00")
    assert cli("recall", "linter", "--json").json == [entry]
    monkeypatch.setattr("sys.stdin", io.StringIO("linter\n\nweather\n"))
    assert [json.loads(line) for line in cli("recall", "-", "--json").out.splitlines()] == [[entry], [], []]

    traced = cli("trace", entry["id"], "--json").json
    assert traced["entry"] == entry
    assert {"action": "approved", "actor": "operator", "version": 2}.items() <= traced["history"][-1].items()
    status = cli("status", "--json").json
    assert {"version": 2, "pending": len(changes) - 2, "unread_sources": 0}.items() <= status.items()
    assert RULE in tree(status["repository"])[entry["page"]]
    assert cli("verify", "--json").json == {"findings": []}


def test_output_for_people_has_no_escape_codes(cli, inbox):
    write(inbox / "t.json", session("hello", id="s2", title="Red \x1b[31m title"))
    assert "Red \ufffd[31m title" in cli("ingest", inbox).out
    assert "Branch: dream/" in cli("dream").out
    assert f"“{RULE}”" in cli("changes").out
    assert "version 2" in cli("approve", "--all").out
    assert RULE in cli("recall", "linter").out


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("approve", 2, "--all"),
        ("approve 1 --all", 2, "--all"),
        ("approve 1 2 --text x", 2, "exactly one"),
        ("approve one", 2, "whole number"),
        ("recall x --top -1", 2, "whole number"),
        ("member bo --role king", 2, "reviewer"),
        ("schedule --at 25:00", 2, "03:00"),
        ("reject 1 --reason \udcff", 2, "not valid UTF-8"),
        ("frobnicate", 2, "frobnicate"),
        ("approve 99", 1, "no change 99"),
        ("trace 99", 1, "no entry 99"),
        ("entries --store typo", 1, "no store named 'typo'"),
        ("ingest x --store ../up", 1, "cannot name a store"),
        ("login-link nobody", 1, "no user named"),
        ("member operator --role member", 1, "reserved"),
        ("member a/b --role member", 1, "cannot name a user"),
        ("member bo --remove", 1, "no role"),
        ("schedule --zone Mars/Olympus", 1, "not a time zone"),
        ("watch /no/such/folder", 1, "not a folder"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(cli, command, status, cause):
    result = cli(*command.split())
    assert (result.status, result.out, result.err.count("\n")) == (status, "", 1)
    assert cause in result.err


def test_a_bad_file_fails_the_command_but_not_the_others(cli, inbox):
    write(inbox / "bad.json", '{"messages": [{"role": "user", "content": "cut')
    result = cli("ingest", inbox, "--json")
    assert (result.status, len(result.json["sources"])) == (1, 1)
    assert result.json["errors"][0]["path"] == str(inbox / "bad.json")


def test_a_repeated_decision_is_done_and_a_contrary_one_fails(cli, dream_over):
    [change] = dream_over(session(RULE))
    assert [cli(verb, change.pk).status for verb in ("reject", "reject", "approve")] == [0, 0, 1]
    [other] = dream_over(session(OTHER_RULE, id="s2"))
    assert [cli("approve", other.pk, "--text", text).status for text in ("One.", "Two.")] == [0, 1]


def test_verify_fails_on_drift_and_repairs_it(cli, store, dream_over):
    dream_over(session(RULE))
    git(store.repository, "update-ref", "refs/heads/main", store.dreams.get().branch)
    assert [cli("verify", *flags).status for flags in ([], ["--repair"])] == [1, 0]
    assert tree(store.repository) == {}


def test_a_member_signs_in_by_link_until_removed(cli, client):
    cli("member", "bo", "--role", "member")
    cli("member", "bo", "--role", "reviewer")
    client.get(cli("login-link", "bo", "--json").json["path"])
    assert client.get("/s/default/review/").status_code == 200
    cli("member", "bo", "--remove")
    assert client.get("/s/default/").status_code == 404


def test_schedule_and_watch_show_what_was_set(cli, inbox):
    cli("schedule", "--at", "4:30", "--zone", "Asia/Tokyo", "--minimum", 20)
    assert {"at": "04:30", "zone": "Asia/Tokyo", "minimum": 20}.items() <= cli("schedule", "--json").json.items()
    assert cli("watch", inbox, "--json").json == [{"path": str(inbox), "project": None}]
    assert cli("watch", inbox, "--remove", "--json").json == []


def test_a_configured_model_is_never_silently_replaced(cli, inbox, settings):
    settings.CONFIG = replace(settings.CONFIG, model_provider="anthropic")
    cli("ingest", inbox)
    result = cli("dream")
    assert (result.status, cli("status", "--json").json["unread_sources"]) == (1, 1)
    assert "anthropic" in result.err


def test_variables_override_the_file_and_a_bad_setting_is_named(tmp_path, monkeypatch):
    write(tmp_path / "config.toml", 'tick_seconds = 5\nworker_threads = 3\ndream_time = "04:15"')
    monkeypatch.setenv("DREAMDESK_TICK_SECONDS", "7")
    config = load_config(tmp_path)
    assert (config.tick_seconds, config.worker_threads, str(config.dream_time)) == (7, 3, "04:15:00")
    for text, cause in (("worker_threads = 0", "worker_threads"), ("zoen = 1", "zoen"), ("a b", "not valid TOML")):
        write(tmp_path / "config.toml", text)
        with pytest.raises(DreamdeskError, match=cause):
            load_config(tmp_path)


def test_the_models_need_no_further_migration(cli):
    assert cli("makemigrations", "--check", "--dry-run").status == 0


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the shared corpus is not beside this checkout")
def test_the_corpus_from_ingest_to_recall(cli, store):
    folders = sorted(path for path in CORPUS.iterdir() if path.is_dir() and path.name != "LICENSES")
    first, again = (cli("ingest", *folders, "--json").json for _ in range(2))
    assert (first["errors"], first["skipped"]) == ([], [])
    assert [(each["id"], "unchanged") for each in first["sources"]] == [(s["id"], s["state"]) for s in again["sources"]]
    dream = cli("dream", "--json").json
    assert (dream["sources"], dream["errors"]) == (len(first["sources"]), [])
    assert int(git(store.repository, "rev-list", "--count", f"main..{dream['branch']}")) == dream["changes"]
    cli("approve", "--all")
    [pnpm] = [entry for entry in cli("recall", "pnpm or npm?", "--json").json if "pnpm" in entry["text"]]
    assert pnpm["project"] == "JSSoundRecorder"
    assert "pnpm" not in cli("recall", "pnpm or npm?", "--project", "tidewick").out
    assert "No third-party dependencies" in cli("recall", "May I add a dependency?", "--project", "tidewick").out
    assert cli("verify").status == 0


def test_a_newcomer_is_told_the_next_step(desk, tmp_path):
    assert (bare := desk.run()).returncode == 2
    assert "ingest" in bare.stderr
    assert "Run it again" not in desk.run("ingest", tmp_path / "missing", "--dry-run").stdout
    assert "`dreamdesk ingest PATH`" in desk.run("dream").stdout
    desk.json("ingest", write(tmp_path / "one.json", session(RULE)))
    waiting = desk.json("dream")["changes"]
    assert f"the queue has {waiting} change" in desk.run("recall", "linter").stdout
