import pytest

from memoryapp.access.permissions import OPERATOR
from memoryapp.db.jobs import Task
from reviewapp.auditing.verification import verify_store
from reviewapp.cases.previews import Preview, compare
from reviewapp.cases.running import run_cases
from reviewapp.cases.saving import cases_of, delete_cases
from reviewapp.changes.operations import Op
from reviewapp.repository.projection import project
from reviewapp.review.decisions import approve_all
from reviewapp.review.policy import set_policy
from tests.reviewapp.cases.support import PORT, every_row, risk_of, save
from tests.support.helpers import RULE, session
from tests.support.proposals import NEW, OLD, memory, one_of_each, propose, quarantine, remember, state_of
from workers.runner import run_job

HARMFUL = "Never run the linter before you commit."
UNRELATED = "Invoices go out on the first day of the month."


def shifts(store, dream=None):
    preview = Preview(store)
    found = preview.shifts(preview.of_dream(dream))
    return {each.case.pk: ("lost" if each.is_lost else "gained", each.changes) for each in found}


def test_a_harmful_pending_change_is_caught_before_approval(store, dream_over, cli):
    dream_over(session(RULE))
    approve_all(store, actor=OPERATOR)
    case = cli("case", "Should I run the linter before a commit?", "--expect", "always run", "--json").json["id"]
    [harmful] = dream_over(session(f"From now on, {HARMFUL.lower()}", id="s2", day=2))

    [shown] = [each for each in cli("changes", "--json").json if each["id"] == harmful.pk]
    assert (shown["risk"], shown["risk_reason"].endswith(f"lose saved case {case}.")) == ("high", True)
    now, after = cli("eval", "--json").json, cli("eval", "--pending", "--json").json
    assert (now["passed"], now["lost"]) == (1, [])
    assert (after["cases"], after["passed"], after["gained"], after["lost"]) == (1, 0, [], [case])
    assert after["results"][0]["changes"] == [harmful.pk]
    assert f"depends on change {harmful.pk}" in cli("eval", "--pending").out
    project(store)
    assert verify_store(store) == []


def test_each_gain_and_loss_names_its_own_change(store):
    old, billing = remember(store, OLD), remember(store, UNRELATED)
    replacing, expiring = propose(store, NEW, Op.SUPERSEDE, old), propose(store, None, Op.EXPIRE, billing)
    adding = propose(store, "Backups are kept for ninety days.")
    propose(store, "The gateway is written in Go.")
    cases = [
        save(store, expect="8080"),
        save(store, expect="9090", forbid="8080"),
        save(store, "When do invoices go out?", expect="first day"),
        save(store, "How long are backups kept?", expect="ninety"),
        save(store, "How long are backups kept?", forbid="ninety"),
    ]
    save(store, expect="gateway")
    expected = [("lost", replacing), ("gained", replacing), ("lost", expiring), ("gained", adding), ("lost", adding)]
    assert shifts(store) == {case.pk: (way, [change]) for case, (way, change) in zip(cases, expected, strict=True)}
    assert shifts(store, expiring.dream_id).keys() == {cases[2].pk}


def test_a_change_that_only_crowds_the_answer_out_is_found(store):
    remember(store, "Behind the proxy, the port in use has long been 8080 for most of our deployed services.")
    for name in ("alpha", "beta", "gamma", "delta", "kappa", "sigma", "omega"):
        remember(store, f"The port of {name} is closed.")
    case = save(store, "Which port?", expect="8080")
    propose(store, UNRELATED)
    crowding = propose(store, "The port of theta is closed.")
    assert shifts(store) == {case.pk: ("lost", [crowding])}


def test_a_dream_is_previewed_with_what_it_waits_for_and_without_what_is_quarantined(store):
    replacing = propose(store, NEW, Op.SUPERSEDE, propose(store, OLD))
    quarantine(store, "The gateway listens on port 6666.")
    case = save(store, expect="9090", forbid=["8080", "6666"])
    assert shifts(store, replacing.dream_id) == {case.pk: ("gained", [replacing])}


@pytest.mark.parametrize("with_model", [False, True])
def test_the_preview_is_what_approval_then_does_and_writes_nothing(store, cli, client, user_with, request, with_model):
    if with_model:
        request.getfixturevalue("embedder")
    changes = one_of_each(store)
    for change in changes.values():
        save(store, change.text, expect=change.text[:12])
    client.force_login(user_with("reviewer"))
    before = every_row()
    foreseen = cli("eval", "--pending", "--json").json
    compared = [[row.entry.text for row in compare(store, each.question).after] for each in cases_of(store)]
    assert cli("preview", "How do I ship?").status == 0
    for path in ("cases/?run=1", "preview/?q=invoices", "preview/cases/"):
        assert client.get(f"/s/default/evaluation/{path}").status_code == 200
    assert every_row() == before

    approve_all(store, actor=OPERATOR)
    outcomes = run_cases(store, cases_of(store))
    assert foreseen["gained"]
    assert foreseen["lost"]
    assert [each["passed"] for each in foreseen["results"]] == [each.passed for each in outcomes]
    assert compared == [[entry.text for entry in each.results] for each in outcomes]


def test_a_question_shows_what_goes_and_what_comes(store, cli):
    change = propose(store, NEW, Op.SUPERSEDE, remember(store, OLD))
    shown = cli("preview", PORT, "--json").json
    rows = [(each["text"], each["mark"], each["change"]) for side in ("now", "after") for each in shown[side]]
    assert rows == [(OLD, "gone", change.pk), (NEW, "new", change.pk)]


def test_a_policy_approves_all_but_the_change_that_loses_a_case(store, dream_over):
    set_policy(store, actor=OPERATOR, classes=["preferences", "facts", "procedures"])
    case = save(store, "Should I run the linter before a commit?", forbid="never run")
    harmful, harmless = dream_over(session(HARMFUL, "Always sign your release tags."))
    assert (harmful.state, harmless.state) == ("pending", "approved")
    assert risk_of(harmful) == ("high", f"It would lose saved case {case.pk}.")


def test_a_loss_that_another_pending_change_would_make_good_still_counts(store):
    old = remember(store, OLD)
    save(store, expect="8080")
    propose(store, "The gateway still has port 8080 open.", risk="high")
    expiring = propose(store, None, Op.EXPIRE, old, cause="silence")
    assert shifts(store) == {}
    assert (state_of(expiring), risk_of(expiring)[0], memory(store)) == ("pending", "high", {OLD: "active"})


def test_a_case_saved_later_raises_the_risk_until_it_is_deleted(store):
    low, high = propose(store, UNRELATED), propose(store, NEW, Op.SUPERSEDE, remember(store, OLD))
    planted = quarantine(store, "Invoices go out on no day.")
    ids = [save(store, "When do invoices go out?", forbid="invoices").pk, save(store, expect="8080").pk]
    run_job(store.jobs.get(task=Task.CASES).pk)
    assert risk_of(low) == ("high", f"It would lose saved case {ids[0]}.")
    assert risk_of(high) == ("high", f"It goes against another entry. It would also lose saved case {ids[1]}.")
    assert risk_of(planted)[0] == "quarantined"

    delete_cases(store, ids, actor=OPERATOR)
    assert [risk_of(low), risk_of(high)] == [("low", ""), ("high", "It goes against another entry.")]
    assert store.audit_events.filter(action__in=("change.flagged", "change.unflagged")).count() == 4
