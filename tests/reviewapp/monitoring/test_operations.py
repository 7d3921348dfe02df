"""Health, metrics, logs, `doctor` and the settings for a deployment."""

import json
import logging
import secrets
import sys
from contextlib import nullcontext
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from memoryapp.core.errors import DreamdeskError
from reviewapp.installation.config import load_config
from reviewapp.project.logs import Formatter
from tests.support.helpers import RULE, session
from tests.support.servers import free_port


def test_health_tells_the_last_good_night_and_names_no_store(store, client):
    good = store.nights.create(outcome="dreamed")
    answer = client.get("/health")
    assert (answer.status_code, answer.json()["last_good_night"][:19]) == (200, good.at.isoformat()[:19])
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert client.get("/health").json()["stores_behind"] == 1
    store.nights.create(outcome="failed")
    answer = client.get("/health")
    assert (answer.status_code, answer.json()["last_good_night"][:19]) == (503, good.at.isoformat()[:19])
    assert store.name not in answer.text
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize(
    ("state", "readings", "status", "is_good"),
    [
        ("done", ["read", "failed"], 200, True),
        ("done", [], 200, True),
        ("running", ["waiting", "failed"], 200, False),
        ("done", ["failed", "skipped"], 503, False),
        ("failed", ["read", "skipped"], 503, False),
    ],
)
def test_a_night_is_as_good_as_its_dream(store, hand_in, client, state, readings, status, is_good):
    dream = store.dreams.create(state=state)
    for each, reading in zip(hand_in(session(RULE), session(RULE, id="s2")), readings, strict=False):
        dream.readings.create(source=each.source, state=reading, first_turn=0, end_turn=2)
    store.nights.create(outcome="dreamed", dream=dream)
    answer = client.get("/health")
    assert (answer.status_code, answer.json()["last_good_night"] is not None) == (status, is_good)


def test_probes_answer_by_any_name_and_pages_do_not(store, client, configure):
    configure(metrics_token=secrets.token_hex(16))
    paths = ("/healthz", "/health", "/metrics", "/sign-in/")
    assert [client.get(path, headers={"Host": "web:8420"}).status_code for path in paths] == [200, 200, 401, 400]


@pytest.mark.parametrize(
    ("typed", "patterns"),
    [('[ "a+", "b" ]', ("a+", "b")), ("[ ]", ()), ("[a-f]{8}", ("[a-f]{8}",)), ("['a+']", None), ('["a+",]', None)],
)
def test_a_list_in_a_variable_is_never_taken_for_one_pattern(tmp_path, monkeypatch, typed, patterns):
    monkeypatch.setenv("DREAMDESK_REDACT_PATTERNS", typed)
    with pytest.raises(DreamdeskError, match="redact_patterns") if patterns is None else nullcontext():
        assert load_config(tmp_path).redact_patterns == patterns


def test_metrics_need_their_token(dream_over, client, configure):
    dream_over(session(RULE))
    configure(metrics_token=(token := secrets.token_hex(16)))
    assert client.get("/metrics", headers={"Authorization": "Bearer guess"}).status_code == 401
    families = text_string_to_metric_families(client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text)
    found = {(sample.name, *sample.labels.values()): sample.value for each in families for sample in each.samples}
    assert found["dreamdesk_pending_changes", "low"] == 2
    assert found["dreamdesk_dreams", "done"] == found[("dreamdesk_stores",)] == 1


@pytest.mark.parametrize("as_json", [True, False])
def test_a_log_line_holds_no_exception_text_and_no_link(as_json):
    link = secrets.token_urlsafe(32)
    try:
        int(RULE)
    except ValueError:
        fields = {"name": "workers.runner", "msg": f"At /sign-in/{link}", "exc_info": sys.exc_info(), "job": 7}
    line = Formatter(as_json).format(logging.makeLogRecord(fields | {"levelname": "ERROR"}))
    assert ("ValueError" in line, "linter" in line, link in line, "\n" in line) == (True, False, False, False)
    assert json.loads(line)["job"] == 7 if as_json else "job=7" in line


def test_doctor_passes_a_new_installation_and_names_remedies(desk):
    assert all(check["ok"] for check in desk.json("doctor")["checks"])
    (folder := desk.folder / "watched").mkdir()
    desk.json("watch", folder)
    folder.rmdir()
    desk.env |= {"DREAMDESK_MODEL_PROVIDR": "openai", "DREAMDESK_MODEL_PROVIDER": "anthropic"}
    desk.env |= {
        "DREAMDESK_REDIS_URL": f"redis://127.0.0.1:{free_port()}",
        "DREAMDESK_EMBEDDING_MODEL": str(desk.folder),
    }
    desk.env["DREAMDESK_BASE_URL"] = "https://example.org/desk"
    done = desk.run("doctor", "--json")
    remedies = {check["check"]: check["remedy"] for check in json.loads(done.stdout)["checks"] if not check["ok"]}
    assert (done.returncode, set(remedies)) == (1, {"settings", "broker", "search", "analyzer", "nights", "address"})
    assert "DREAMDESK_MODEL_PROVIDER" in remedies["settings"]


def test_the_deployment_check_is_clean_behind_a_tls_proxy(desk):
    desk.env["DREAMDESK_BASE_URL"] = "https://dreamdesk.example.org"
    done = desk.run("check", "--deploy", "--fail-level", "WARNING")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DREAMDESK_DATABASE_URL", "mysql://a:hunter2@b/c"),
        ("DREAMDESK_REDIS_URL", "hunter2"),
        ("DREAMDESK_REDIS_URL", "redis://127.0.0.1/hunter2"),
        ("DREAMDESK_REDIS_URL", "sentinel://:hunter2@127.0.0.1:26379"),
        ("DREAMDESK_SECRET_KEY", "hunter2"),
    ],
)
def test_a_bad_setting_stops_the_start_with_its_name_and_not_its_value(desk, name, value):
    desk.env[name] = value
    done = desk.run("web")
    assert (done.returncode, name in done.stderr, "hunter2" in done.stderr, done.stderr.count("\n")) == (
        1,
        True,
        False,
        1,
    )


def test_a_database_that_is_away_is_named(desk):
    desk.env["DREAMDESK_DATABASE_URL"] = f"postgresql://desk:hunter2@127.0.0.1:{free_port()}/desk"
    done = desk.run("doctor")
    assert (done.returncode, "Check DREAMDESK_DATABASE_URL" in done.stderr, "hunter2" in done.stderr) == (
        1,
        True,
        False,
    )
