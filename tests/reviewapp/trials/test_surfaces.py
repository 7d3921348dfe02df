"""The command, its files of tasks, and the console's pages."""

import io
import json

import pytest
from playwright.sync_api import expect

from memoryapp.access.permissions import OPERATOR
from memoryapp.core.errors import BadFile
from reviewapp.cases.making import case_from_entry
from reviewapp.trials.files import read_tasks
from tests.reviewapp.trials.conftest import BRANCH, HERON, LINTER, fair_model
from tests.support.browser import check
from tests.support.helpers import RULE, session, wait_for, write
from tests.support.model_server import ModelServer
from workers.trial_runner import finish_trial

JUDGED = {"question": "What sat on the roof?", "reference": "heron"}


def test_from_a_file_to_saved_failures(store, cli, server, tmp_path):
    done = cli("trial", "--tasks", write(tmp_path / "tasks.json", [LINTER, HERON, JUDGED]), "--budget", 300)
    assert done.status == 0
    assert "3 of 3 tasks scored" in done.out
    assert "Warning: Plain search is at its ceiling" in done.out
    [listed] = cli("trial", "--json").json
    report = cli("trial", listed["id"], "--json").json
    assert (report["budget"], report["figures"]["against"]["search"]["correct"]["lost"]) == (300, 2)
    assert [each["memory"]["correct"] for each in report["results"]] == [True, False, False]
    assert "Reviewed memory  WRONG  I do not know." in cli("trial", listed["id"], "--answers").out
    assert cli("trial", listed["id"], "--save-failures", "--json").json == {
        "failed": 2,
        "saved": 1,
        "without_checks": 1,
    }
    assert cli("trial", listed["id"], "--save-failures", "--json").json["saved"] == 0
    assert [(case.question, case.expect) for case in store.cases.all()] == [(HERON["question"], ["heron"])]


def test_saved_cases_are_checked_or_judged(store, remembered, cli, server):
    assert "has no saved cases" in cli("trial", "--cases").err
    case_from_entry(store, remembered[0], actor=OPERATOR, question=LINTER["question"])
    checked, judged = cli("trial", "--cases", "--json").json, cli("trial", "--cases", "--judged", "--json").json
    assert (checked["figures"]["judged"], judged["figures"]["judged"]) == (0, 1)
    assert "verbatim" in checked["warnings"].keys() - judged["warnings"].keys()
    assert RULE.rstrip(".") in json.loads(server.asked[-1].data)["reference"]


def test_it_can_be_left_to_the_workers_stopped_and_resumed(cli, server, tmp_path):
    started = cli("trial", "--tasks", write(tmp_path / "tasks.json", LINTER), "--no-wait", "--json").json
    assert (started["state"], server.asked) == ("running", [])
    assert cli("trial", started["id"], "--stop", "--json").json["state"] == "stopped"
    assert cli("trial", started["id"], "--resume", "--json").json["state"] == "done"


def test_a_worker_does_it(desk, tmp_path):
    desk.json("ingest", write(tmp_path / "s.json", session(RULE)))
    with ModelServer(fair_model) as server:
        desk.env |= {f"DREAMDESK_{name.upper()}": value for name, value in server.settings("anthropic").items()}
        desk.json("trial", "--tasks", write(tmp_path / "tasks.json", [LINTER, JUDGED]), "--no-wait")
        with desk.up():
            wait_for(lambda: desk.sql("SELECT id FROM reviewapp_trial WHERE state <> 'running'"), 180)
    figures = desk.json("trial", 1)["figures"]
    assert (figures["scored"], figures["arms"]["search"]["correct"], len(server.asked)) == (2, 1, 3 + 12)


def test_mistakes_are_named(cli, tmp_path):
    assert "No model is configured" in cli("trial", "--tasks", write(tmp_path / "tasks.json", LINTER)).err
    assert "has no trial 7" in cli("trial", 7).err
    assert "No such file" in cli("trial", "--tasks", tmp_path / "none").err
    assert [cli("trial", *each).status for each in (["--resume"], [1, "--budget", 0], ["--judged"])] == [2, 2, 2]


@pytest.mark.parametrize(
    "data",
    [
        b'{"question": "Which port?", "expect": [8080, "tcp"]}\n\n{"question": "Why?", "rubric": "It says why."}\n',
        b'[{"question": "Which port?", "expect": ["8080", "tcp"]},\n {"question": "Why?", "rubric": "It says why."}]',
        b'question,expect,rubric\r\nWhich port?,"8080\r\ntcp",\r\n,,\r\nWhy?,,It says why.\r\n',
        'Rubric;Question;Expect\n;Which port?;"8080\ntcp"\nIt says why.;Why?\n'.encode("utf-16"),
    ],
)
def test_files_of_tasks(store, data):
    assert [(each.question, each.expect, each.rubric) for each in read_tasks(store, io.BytesIO(data))] == [
        ("Which port?", ["8080", "tcp"], ""),
        ("Why?", [], "It says why."),
    ]


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "empty|no tasks"),
        (b"question,expect\n", "no tasks"),
        (b'{"question": "a"}\n{"question": ', "(?i)line 2: .*JSON"),
        (b'{"question": "a", "expects": "b"}', "'expects' is not one of"),
        (b'{"question": "a", "expect": "("}', "not a regular expression"),
        (b'{"question": "a", "rubric": ["b"]}', "rubric must be text"),
        (b'{"rubric": "b"}', "question is"),
        (b"question,expect\na,b,c\n", "(?i)line 2: .*cell"),
    ],
)
def test_a_bad_file_is_refused_whole(store, data, said):
    with pytest.raises(BadFile, match=said):
        read_tasks(store, io.BytesIO(data))


def test_an_owner_starts_follows_and_reads_a_trial(store, server, console, tmp_path):
    page = console.open("owner", "/s/default/evaluation/trials/")
    check(page, "trials-empty")
    page.get_by_role("link", name="New trial").click()
    page.get_by_label("The file").set_input_files(write(tmp_path / "tasks.json", [LINTER, BRANCH, HERON, JUDGED]))
    check(page, "trial-start")
    page.get_by_role("button", name="Start the trial").click()
    expect(page.get_by_text("0 of 4 tasks done")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Resume").click()
    check(page, "trial-running")
    with console.pause():
        finish_trial(store.trials.get())
    expect(page.get_by_text("Against plain search, the difference")).to_be_visible()
    check(page, "trial")

    page.get_by_role("button", name="Save 1 failure as a case").click()
    page.get_by_label("Recall must bring back").fill("heron")
    page.locator("#task-4").get_by_role("button", name="Save as a case").click()
    page.wait_for_url("**/#task-4")
    assert [case.question for case in store.cases.order_by("pk")] == [HERON["question"], JUDGED["question"]]
    page.get_by_role("link", name="Trials", exact=True).click()
    check(page, "trials")
