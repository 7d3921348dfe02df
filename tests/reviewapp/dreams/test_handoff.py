import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.errors import Forbidden
from memoryapp.db.jobs import Task, claim, due_jobs, request_job
from memoryapp.erasure.retention import expire_transcripts, set_retention
from reviewapp.dreams import handoff
from reviewapp.monitoring.health import health
from tests.support.handoff import answer, answer_all, prompts, reply_to
from tests.support.helpers import OTHER_RULE, RULE, Desk, session, write
from tests.support.proposals import remember
from workers import runner
from workers.tasks.digest_mail import compose

PRIVATE = "My cardiologist is Doctor Wenzelbrook."


def about(project, *said, day=1):
    return session(*said, id=project, project=project, day=day)


def holding(cli, words):
    [prompt] = [prompt for prompt in prompts(cli) if words in prompt["input"]]
    return prompt


def claims(store):
    return sorted(store.changes.exclude(op="record").values_list("text", flat=True))


@pytest.fixture
def start(cli, configure, hand_in):
    """Starts a dream over two projects, after which the settings no longer name the provider."""

    def start():
        hand_in(about("shop", RULE, PRIVATE), about("bank", OTHER_RULE))
        configure(model_provider="handoff")
        started = cli("dream", "--json")
        configure(model_provider="builtin")
        return started

    return start


@pytest.fixture
def waiting(start):
    return start()


def test_a_dream_is_carried_to_its_end_by_answers(waiting, cli, store):
    assert (waiting.status, waiting.json["state"], waiting.json["waiting"]) == (0, "waiting", 2)
    assert not (due_jobs() & store.jobs.filter(task=Task.ANALYZE)).exists()
    first, second = prompts(cli)
    assert prompts(cli) == [first, second]
    assert answer(cli, first).json.items() >= {"state": "waiting", "waiting": 1}.items()
    assert prompts(cli) == [second]
    assert "answered already" in answer(cli, first).err

    asked = [first, *answer_all(cli)]
    assert (store.dreams.get().state, claims(store)) == ("done", [RULE, OTHER_RULE])
    assert cli("verify").status == 0
    calls = store.model_calls.order_by("pk")
    assert [(call.outcome, call.cost_usd) for call in calls] == [("answered", 0)] * len(asked)
    assert calls[0].input_tokens > len(first["input"] + first["instructions"]) / 4
    assert set(store.handoff_requests.values_list("instructions", "input", "reply")) == {("", "", "")}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("Sorry, I cannot.", "not a JSON object"),
        ("{}", "is missing"),
        (" \n", "holds no reply"),
        ('{"café": 1}'.encode("latin-1"), "not in UTF-8"),
        (" " * 2_000_001, "is over"),
    ],
    ids=["prose", "schema", "empty", "encoding", "size"],
)
def test_a_bad_reply_leaves_the_request_open_at_no_cost_in_tries(waiting, cli, store, reply, cause):
    before = prompts(cli)
    for _ in range(runner.MOST_TRIES + 1):
        done = answer(cli, before[0], reply)
        assert (done.status, done.out, cause in done.err) == (1, "", True), done.err
    assert (prompts(cli), store.model_calls.count()) == (before, 0)
    assert answer(cli, before[0]).status == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_fenced_reply_with_a_byte_order_mark_is_taken(waiting, cli, encoding):
    prompt = prompts(cli)[0]
    assert answer(cli, prompt, f"Here:\r\n```json\r\n{reply_to(prompt)}\r\n```\r\n".encode(encoding)).status == 0


def test_the_askers_objection_is_the_cause(cli, store, configure, hand_in):
    configure(model_provider="handoff")
    hand_in(about("shop", "Always deploy the shop on Mondays.", "Never deploy the shop on Mondays."))
    cli("dream")
    answer(cli, prompts(cli)[0])
    [judging] = prompts(cli)
    done = answer(cli, judging, json.dumps({"rulings": [{"claim": 99}]}))
    assert (done.status, "invents a case, 99" in done.err, prompts(cli)) == (1, True, [judging])
    assert answer(cli, judging).json.items() >= {"state": "done", "waiting": 0}.items()


@pytest.mark.parametrize("again", ["dream", "night", "console"])
def test_starting_again_keeps_the_requests_and_takes_in_new_sessions(
    waiting, cli, store, configure, hand_in, client, user_with, again
):
    configure(model_provider="handoff")
    answered, left = prompts(cli)
    answer(cli, answered)
    hand_in(about("zoo", "Always feed the otters first."))
    if again == "dream":
        cli("dream")
    elif again == "night":
        runner.run_job(request_job(store, Task.NIGHT, 1).pk)
    else:
        client.force_login(user_with("reviewer"))
        assert b"Add the new sources" in client.get("/s/default/dreams/").content
        client.post("/s/default/dream/")
    assert prompts(cli) == [left, holding(cli, "otters")]
    answer_all(cli)
    assert (store.dreams.count(), claims(store)) == (1, ["Always feed the otters first.", RULE, OTHER_RULE])


def test_another_provider_finishes_what_waited(waiting, cli, store):
    left = holding(cli, OTHER_RULE)
    answer(cli, holding(cli, RULE))
    assert cli("dream", "--json").json["state"] == "done"
    assert (claims(store), store.changes.filter(op="record").count()) == ([RULE, OTHER_RULE], 2)
    assert (prompts(cli), store.handoff_requests.exclude(input="").count(), answer(cli, left).status) == ([], 0, 1)


@pytest.mark.parametrize("by", ["night", "console"])
def test_the_builtin_analyzer_does_not_stand_in_unasked(waiting, cli, store, hand_in, client, user_with, by):
    before = prompts(cli)
    hand_in(about("zoo", "Always feed the otters first."))
    with time_machine.travel(timezone.now() + timedelta(days=9)):
        if by == "night":
            runner.run_job(request_job(store, Task.NIGHT, 1).pk)
        else:
            client.force_login(user_with("reviewer"))
            client.post("/s/default/dream/")
    assert prompts(cli) == before
    answer_all(cli)
    assert (claims(store), store.sources.unread().count()) == ([RULE, OTHER_RULE], 1)


@pytest.mark.parametrize(
    ("hours", "is_chosen", "analyzer"), [(23, False, "handoff"), (25, False, "codex"), (0, True, "codex")]
)
def test_a_night_gives_a_model_the_dream_that_nobody_answers(waiting, store, configure, hours, is_chosen, analyzer):
    configure(model_provider="codex")
    if is_chosen:
        record_event(store, "model.chosen", actor=OPERATOR)
    with time_machine.travel(timezone.now() + timedelta(hours=hours)):
        runner.run_job(request_job(store, Task.NIGHT, 1).pk)
    assert store.dreams.get().analyzer == analyzer


def test_with_nothing_unread_it_points_to_what_had_no_model(cli, configure, hand_in):
    hand_in(about("shop", RULE))
    cli("dream")
    assert "had no model" not in cli("dream").out
    configure(model_provider="handoff")
    assert "1 session had no model. `dreamdesk dream --again`" in cli("dream").out


def test_a_reply_that_comes_while_the_job_runs_is_not_lost(waiting, cli, store):
    prompt = prompts(cli)[0]
    request = store.handoff_requests.get(name=prompt["id"])
    store.jobs.filter(pk=request.job_id).update(state="queued", due_at=timezone.now())
    lease = claim(request.job_id)
    handed_in = handoff.hand_in(store, prompt["id"], reply_to(prompt), actor=OPERATOR)
    handoff.set_aside(lease, [request])
    runner.run_job(request.job_id)
    handoff.require_taken(handed_in)
    assert store.model_calls.count() == 1


def test_an_answer_does_not_report_an_end_while_anothers_reply_is_at_work(waiting, cli, store, monkeypatch):
    first, second = prompts(cli)
    finish_dream = runner.finish_dream

    def then_another_replies(dream):
        finish_dream(dream)
        if store.handoff_requests.filter(is_answered=True).count() == 1:
            handoff.hand_in(store, second["id"], reply_to(second), actor=OPERATOR)

    monkeypatch.setattr(runner, "finish_dream", then_another_replies)
    assert answer(cli, first).json["state"] in ("waiting", "done")
    assert store.handoff_requests.get(name=second["id"]).is_answered


@pytest.mark.parametrize("command", ["erase", "exclude"])
def test_a_request_is_asked_anew_without_what_was_taken_out(waiting, cli, store, command):
    overtaken, other = holding(cli, PRIVATE), holding(cli, OTHER_RULE)
    what = ("--text", "Wenzelbrook") if command == "erase" else (store.sources.get(external_id="shop").pk,)
    receipt = cli(command, *what, "--yes", "--json").json
    assert receipt["verified"]
    assert any("dreamdesk prompts` (2 times" in place for place in receipt["beyond_reach"])
    assert not store.handoff_requests.filter(input__contains="Wenzelbrook").exists()
    done = answer(cli, overtaken)
    assert (done.status, "is withdrawn" in done.err) == (1, True)
    assert other in prompts(cli)
    assert "Wenzelbrook" not in str(answer_all(cli))
    assert claims(store) == [RULE, OTHER_RULE][command == "exclude" :]


def test_a_receipt_names_no_reader_if_there_was_none(waiting, cli):
    cli("prompts", "--list")
    assert "prompts" not in str(cli("erase", "--text", "Wenzelbrook", "--yes", "--json").json["beyond_reach"])


def test_a_forgotten_entry_leaves_the_requests_that_knew_it(start, cli, store):
    entry = remember(store, "Only Quillon may push directly to the release branch.", content={"project": "bank"})
    start()
    overtaken = holding(cli, "Quillon")
    cli("forget", entry.entry_id)
    assert "is withdrawn" in answer(cli, overtaken).err
    assert "Quillon" not in str(answer_all(cli))
    assert claims(store).count(OTHER_RULE) == 1


def test_turns_past_their_retention_leave_the_requests(cli, store, configure, hand_in):
    hand_in(about("shop", "The staging kettle is Marrowby."))
    cli("dream")
    cli("reject", *store.changes.values_list("pk", flat=True))
    store.changes.all().delete()
    hand_in(about("shop", "The staging kettle is Marrowby.", RULE))
    configure(model_provider="handoff")
    cli("dream")
    overtaken = holding(cli, "Marrowby")
    set_retention(store, 1, actor=OPERATOR)
    store.sources.update(ingested_at=timezone.now() - timedelta(days=2))
    assert expire_transcripts(store)
    assert not store.handoff_requests.exists()
    assert "is withdrawn" in answer(cli, overtaken).err
    assert "Marrowby" not in holding(cli, RULE)["input"]


def test_only_the_operator_reads_or_answers_and_that_is_audited(waiting, cli, store, user_with):
    owner = user_with("owner")
    owner.is_superuser = True
    name = cli("prompts", "--list", "--json").json[0]["id"]
    for use in (handoff.list_requests, handoff.read_requests):
        with pytest.raises(Forbidden):
            use(store, actor=Actor.of(owner))
    with pytest.raises(Forbidden):
        handoff.hand_in(store, name, "{}", actor=Actor.of(owner))
    assert not store.audit_events.filter(action__startswith="prompts").exists()
    cli("prompts", name)
    read = store.audit_events.get(action="prompts.read")
    assert (read.actor_kind, read.details) == ("operator", {"requests": [store.handoff_requests.get(name=name).pk]})


def test_a_long_request_is_read_in_parts_that_lose_nothing(cli, configure, hand_in):
    configure(model_provider="handoff")
    hand_in(about("shop", *(f"第{number}条：" + "请记住这件事情。" * 40 for number in range(30))))
    cli("dream")
    [listed], [prompt] = cli("prompts", "--list", "--json").json, prompts(cli)
    parts = [cli("prompts", listed["id"], "--part", number).out for number in range(1, listed["parts"] + 1)]
    assert len(parts) > 1
    assert max(len(part.encode()) for part in parts) < 25_000
    assert prompt["input"] in "".join(part.split("\n", 2)[2].rsplit("\n", 2)[0] for part in parts)
    assert f"has {len(parts)} parts" in cli("prompts", listed["id"], "--part", 0).err
    assert cli("prompts", "--part", 1).status == 2


def test_every_surface_says_that_it_waits(waiting, cli, store, client, user_with):
    dream = store.dreams.get()
    store.nights.create(outcome="dreamed", dream=dream)
    store.jobs.filter(state="waiting").update(due_at=timezone.now() - timedelta(days=30))
    runner.sweep()
    assert (cli("status", "--json").json["waiting"], "waits for answers to 2" in cli("status").out) == (2, True)
    assert (health().is_good, health().dreams_waiting) == (True, 1)
    letter = compose(store, with_text=False)
    assert (letter.subject.endswith("a dream waits for answers"), "running" in letter.body) == (True, False)
    client.force_login(user_with("owner"))
    for path in ("dreams/", f"dreams/{dream.pk}/", "review/"):
        page = client.get(f"/s/default/{path}").content.decode()
        assert ("waits for answers to 2 requests" in page, "Wenzelbrook" in page) == (True, False)


def test_a_check_and_a_trial_say_why_they_cannot_run(cli, configure, store):
    configure(model_provider="handoff")
    cli("case", "What runs first?", "--expect", "linter")
    for command in (("models", "--check"), ("trial", "--cases")):
        done = cli(*command)
        assert (done.status, "only a dream can wait" in done.err) == (1, True), done.err
    assert not store.trials.exists()


def test_answers_from_several_processes_at_once_count_once_each(desk, tmp_path):
    desk.env["DREAMDESK_MODEL_PROVIDER"] = "handoff"
    files = [write(tmp_path / f"{name}.json", about(name, rule)) for name, rule in (("a", RULE), ("b", OTHER_RULE))]
    desk.json("ingest", *files)
    desk.json("dream")
    first, second = desk.json("prompts")
    running = [desk.start("answer", prompt["id"]) for prompt in (first, first, second)]
    for process, prompt in zip(running, (first, first, second), strict=True):
        process.stdin.write(reply_to(prompt))
        process.stdin.close()
    statuses = []
    for process in running:
        with process:
            statuses.append(process.wait(120))
    assert (sorted(statuses[:2]), statuses[2]) == ([0, 1], 0)
    assert desk.sql("SELECT count(*) FROM reviewapp_modelcall") == [(2,)]
    assert desk.sql("SELECT state FROM reviewapp_reading") == [("read",), ("read",)]


def test_a_waiting_dream_survives_a_backup(desk, tmp_path):
    desk.env["DREAMDESK_MODEL_PROVIDER"] = "handoff"
    desk.json("ingest", write(tmp_path / "a.json", about("shop", RULE)))
    desk.json("dream")
    desk.json("backup", tmp_path / "backup")
    (tmp_path / "restored").mkdir()
    restored = Desk(tmp_path / "restored")
    restored.json("restore", tmp_path / "backup")
    assert "waits for answers" in restored.run("status").stdout
    [prompt] = restored.json("prompts")
    output, _ = restored.start("answer", prompt["id"], "--json").communicate(reply_to(prompt), timeout=120)
    assert json.loads(output)["state"] == "done"
