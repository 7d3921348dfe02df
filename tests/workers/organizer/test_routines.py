"""Commands that are run in session after session."""

import json

import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.erasure.exclusion import make_incognito
from memoryapp.erasure.forget import forget
from memoryapp.models import Closure, Membership, User
from memoryapp.privacy.closures import close_sessions
from memoryapp.recall import recall
from reviewapp.review.decisions import approve_all, reject
from tests.support.helpers import session

pytestmark = pytest.mark.usefixtures("script")
TESTS = "To run the tests, run `mise run test:ci`."


def worked(day, *commands, output="ok", **fields):
    transcript = session(f"Go on with part {day}.", id=f"s{day}", day=day, **{"project": "kiln"} | fields)
    for number, command in enumerate(commands or ["mise run test:ci"]):
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        transcript["messages"] += [
            {"role": "assistant", "tool_calls": [{"id": f"c{number}", "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": output},
        ]
    return transcript


def texts(changes):
    return sorted(change.text for change in changes)


def test_a_command_is_proposed_once_on_the_third_night_and_found_by_a_question(store, dream_over):
    assert dream_over(worked(1)) == dream_over(worked(2, "cd /srv/kiln && mise run test:ci 2>&1 | tail")) == []
    [change] = dream_over(worked(3))
    assert (change.text, change.project, change.trust) == (TESTS, "kiln", 1)
    assert len({cited.source_id for cited in change.evidence.all()}) == 3
    assert dream_over(worked(4)) == []
    approve_all(store, actor=OPERATOR)
    assert TESTS in str(recall(store, "how do I run the tests?", actor=OPERATOR))


def test_each_job_is_one_entry_without_one_tasks_arguments_or_what_any_agent_knows(dream_over):
    def commands(day):
        known = "git status", "git push -u origin main", "ls -la", "pnpm install", "gh pr view"
        variants = "uv run pytest", f"uv run pytest tests/test_{day}.py", f"pytest -k case{day}", "uv run pytest -x"
        return *known, *variants, f"kiln ticket open --id K-10{day}", "python manage.py migrate", "pnpm -F web build"

    assert texts(dream_over(*(worked(day, *commands(day)) for day in (1, 2, 3)))) == [
        "An everyday command in this project is `kiln ticket open --id <id>`.",
        "To build the project, run `pnpm -F web build`.",
        "To migrate the database, run `python manage.py migrate`.",
        "To run the tests, run `uv run pytest`. Another form is `uv run pytest <path>`.",
    ]


def test_the_form_that_worked_is_proposed_and_not_the_commoner_one(dream_over):
    failing = [worked(day, "make lint", output="make: *** [lint] Error 2") for day in (1, 2, 3)]
    changes = dream_over(*failing, worked(4, "make lint FIX=1"), worked(5, "make lint FIX=1"))
    assert texts(changes) == ["To lint the code, run `make lint FIX=1`."]


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_what_was_turned_down_stays_out_in_any_form(store, dream_over, is_forgotten):
    [change] = dream_over(*(worked(day, f"kiln ticket open 10{day}") for day in (1, 2, 3)))
    if is_forgotten:
        approve_all(store, actor=OPERATOR)
        forget(store, [change.entry_id], actor=OPERATOR)
    else:
        reject(store, [change.pk], actor=OPERATOR)
    assert dream_over(*(worked(day, "kiln ticket open --latest") for day in (4, 5, 6, 7))) == []


@pytest.mark.parametrize("apart", ["project", "failed", "incognito", "closed", "off the record", "member"])
def test_a_session_that_may_not_be_read_with_the_others_does_not_count(store, hand_in, dream_over, apart):
    fields = {"project": {"project": "glaze"}, "failed": {"outcome": "failure"}}.get(apart, {})
    first = worked(1, **fields)
    if apart == "off the record":
        first["messages"] += session("Part two.", "Fine.", "Please don't remember this.")["messages"]
    hand_in(first)
    source = store.sources.get()
    if apart == "incognito":
        make_incognito(store, [source], actor=OPERATOR)
    if apart == "closed":
        close_sessions(store, [source.pk], Closure.Cause.FORGOTTEN, 1, actor=OPERATOR)
    if apart == "member":
        user = User.objects.create(username="ann")
        Membership.objects.create(store=store, user=user, role=Membership.Role.MEMBER)
        store.sources.update(handed_in_by=user)
    assert dream_over(worked(2), worked(3)) == []
    [change] = dream_over(worked(4))
    assert source.pk not in {cited.source_id for cited in change.evidence.all()}


def test_a_second_form_needs_sessions_that_ran_both(dream_over):
    web, api = (
        [worked(day, f"pnpm -F {app} build") for day in days] for app, days in (("web", (1, 2, 3)), ("api", (4, 5)))
    )
    assert texts(dream_over(*web, *api)) == ["To build the project, run `pnpm -F web build`."]
