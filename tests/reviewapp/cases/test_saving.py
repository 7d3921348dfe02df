import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import DreamdeskError, Forbidden, NotFound
from memoryapp.erasure import requests
from memoryapp.erasure.forget import forget, restore
from memoryapp.privacy.legal_holds import place_hold, release_hold
from reviewapp.cases import patterns
from reviewapp.cases.making import case_from_entry
from reviewapp.cases.running import run_cases
from reviewapp.cases.saving import Draft, cases_of, delete_cases, edit_case, save_case
from reviewapp.changes.operations import Op
from reviewapp.review.decisions import approve, approve_all
from tests.memoryapp.erasure.support import erase_entry, erase_words, everything, exclude
from tests.reviewapp.cases.support import PORT, save
from tests.support.helpers import RULE, session
from tests.support.proposals import NEW, OLD, propose, remember

FAKE_KEY = "ghp_" + "wJ3kQ9zXr5Lm7Tn2Vb8Yc4Hd6Fg1Ps0AeUiO"


def test_the_commands_answer_as_scripts_expect(cli, store):
    remember(store, OLD, content={"episodes": ("`curl` got no answer on the default.",)})
    assert cli("eval", "--json").json == {"cases": 0, "passed": 0, "gained": [], "lost": [], "results": []}
    flags = [("--expect", r"PORT \d+"), ("--expect", "no answer"), ("--expect", "9090"), ("--forbid", "8080")]
    ids = [cli("case", PORT, *each, "--json").json["id"] for each in flags]
    done = cli("eval", "--json")
    assert (done.status, done.json["cases"], done.json["passed"]) == (0, 4, 2)
    assert [each["id"] for each in done.json["results"] if not each["passed"]] == ids[2:]
    assert "did not come back: 9090" in cli("eval").out
    assert cli("cases", "--delete", *ids[1:], "--json").json == {"deleted": ids[1:]}
    assert [each["expect"] for each in cli("cases", "--json").json] == [[r"PORT \d+"]]
    assert [cli(*each).status for each in (("case", PORT), ("cases", "--delete", 999))] == [2, 1]


def test_every_pattern_must_hold_within_the_project(store):
    remember(store, OLD)
    cases = [
        save(store, expect=["gateway", "8080"], forbid="9090", project="Atlas"),
        save(store, expect=["gateway", "9090"]),
        save(store, expect="8080", project="borealis"),
    ]
    assert [each.passed for each in run_cases(store, cases)] == [True, False, False]


def test_the_same_case_twice_is_one_and_each_write_is_audited(store):
    case = save(store, expect="8080")
    assert save(store, f" {PORT}\n", expect="8080").pk == case.pk
    assert edit_case(store, case.pk, Draft("Which port?", forbid=["9090"]), actor=OPERATOR).expect == []
    delete_cases(store, [case.pk], actor=OPERATOR)
    actions = store.audit_events.filter(action__startswith="case").order_by("number").values_list("action", flat=True)
    assert list(actions) == ["case.saved", "case.edited", "case.deleted"]


def test_cases_keep_to_their_store_and_to_those_who_decide(store, user_with):
    other, entry = ensure_store("other"), remember(store, OLD).entry_id
    with pytest.raises(Forbidden):
        save_case(store, PORT, expect=["8080"], actor=Actor.of(user_with("auditor")))
    with pytest.raises(NotFound):
        save(other, expect="8080", entry=entry)
    with pytest.raises(NotFound):
        delete_cases(other, [save(store, expect="8080").pk], actor=OPERATOR)
    assert cases_of(other) == []


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(8080", "is not a regular expression: missing \\)"),
        ("*.py", "nothing to repeat"),
        ("(" * 900 + ")" * 900, "nested too deeply"),
        ("a{99999999999}", "is not a regular expression"),
        ("((a{1000}){1000})?", "repeats more than any entry could"),
        ("(a|aa)+$", "takes too long"),
        (r"^(\w|\w\w)*!$", "takes too long"),
        ("x" * 2001, "Shorten it to 2000"),
        (" ", "needs 1 to 20 patterns"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_pattern_is_refused_with_its_cause(store, pattern, cause):
    with pytest.raises(DreamdeskError, match=cause):
        save(store, expect=pattern)
    assert cases_of(store) == []


def test_a_pattern_that_is_slow_only_on_an_entry_fails_its_own_case(store):
    remember(store, f"The gateway listens on port {'x' * 200}.")
    slow, quick = run_cases(store, [save(store, expect="([w-y]|[w-y][w-y])+$"), save(store, expect="gateway")])
    assert (slow.passed, quick.passed) == (False, True)
    assert "takes too long" in slow.error


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.sampled_from(list("ab \n\t\\.^$*+?{}[]|()#-é汉")), min_size=1).filter(str.strip))
def test_a_literal_matches_its_own_words_from_one_line(text):
    for pattern in map(patterns.on_one_line, (patterns.literal(text), re.escape(text))):
        assert patterns.matches(pattern, [text])
        assert pattern.strip().splitlines() == [pattern]


def test_secrets_are_redacted_and_the_marker_is_no_character_class(store):
    case = save(store, f"Is {FAKE_KEY} still good?", expect=f"key is {FAKE_KEY}")
    assert FAKE_KEY.casefold() not in everything(store)
    [marker] = re.findall(r"\[REDACTED:.*\]", case.question)
    assert patterns.matches(case.expect[0], [f"The key is {marker}."])
    assert not patterns.matches(case.expect[0], ["The key is empty."])
    assert save(store, case.question, expect=case.expect).pk == case.pk
    with pytest.raises(DreamdeskError, match="spells out a secret"):
        save(store, expect="".join(f"[{each}]" for each in FAKE_KEY))


@pytest.mark.parametrize("pattern", [r"password\s*[=:]\s*\S+", r"password=\w+", r"token: [a-z0-9]{20}", r"ghp_\w+"])
def test_a_pattern_for_secrets_is_not_one(store, pattern):
    assert save(store, forbid=pattern).forbid == [pattern]


def test_one_click_keeps_a_current_entry_in_and_a_past_one_out(store):
    old = remember(store, OLD, content={"subject": "gateway", "attribute": "port"})
    new = propose(store, NEW, Op.SUPERSEDE, old)
    approve(store, [new.pk], actor=OPERATOR)
    past, current = (case_from_entry(store, each.entry_id, actor=OPERATOR) for each in (old, new))
    assert (past.question, past.expect) == ("What do we know about gateway: port?", [])
    assert (past.forbid, current.expect) == ([r"The gateway listens on port 8080\."], [patterns.literal(NEW)])
    assert [each.passed for each in run_cases(store, [past, current])] == [True, True]


@pytest.mark.parametrize(
    "pattern",
    [
        re.escape("Åsa Lindqvist"),
        r"\bÅsa\s+Lindqvist\b",
        r"(?i)\xc5sa\W[Ll]indq?vist",
        r"(?:Åsa)\s{1,3}Lindqvist|x",
        r"\bÅke\b|\bÅsa\s+Lindqvist",
        r"(?<!not)Åsa\s(Berg|Lindqvist)",
    ],
)
def test_an_escaped_copy_of_erased_words_goes_and_stays_out(store, pattern):
    save(store, "Who owns it?", expect=pattern)
    kept = save(store, expect="8080")
    assert erase_words(store, "Åsa Lindqvist").outcome == "verified"
    assert list(store.cases.all()) == [kept]
    assert "indq" not in everything(store)
    with pytest.raises(DreamdeskError, match="were erased"):
        save(store, "Who owns it?", expect=pattern)
    assert save(store, "Is Åsa Lindqvist here?", expect="yes").question == "Is █████████████ here?"


def test_a_case_goes_with_its_entry_however_it_was_reworded(store):
    entry = remember(store, OLD).entry_id
    edit_case(store, case_from_entry(store, entry, actor=OPERATOR).pk, Draft("Where?", ["80+80"]), actor=OPERATOR)
    save(store, "And where?", expect=re.escape(OLD).replace("\\ ", r"\s+"))
    assert erase_entry(store, entry).outcome == "verified"
    assert not store.cases.exists()


def test_a_case_goes_with_its_source(store, dream_over):
    [change] = dream_over(session(RULE))
    approve_all(store, actor=OPERATOR)
    kept = save(store, expect="8080", entry=remember(store, OLD).entry_id)
    save(store, "What first?", expect="lint", entry=change.entry_id)
    save(store, "What else?", expect="lint", source=store.sources.get(external_id="s1").pk)
    exclude(store, "s1")
    assert list(store.cases.all()) == [kept]


def test_no_case_outlives_the_erasure_of_its_store(store):
    save(store, expect="8080")
    requests.erase(requests.of_store(store, actor=OPERATOR))
    assert not store.cases.exists()


def test_a_case_is_hidden_while_its_entry_is_forgotten_or_its_erasure_is_held(store, cli):
    entry = remember(store, OLD).entry_id
    case = case_from_entry(store, entry, actor=OPERATOR)
    forget(store, [entry], actor=OPERATOR)
    assert json.loads(cli("cases", "--json").out) == []
    restore(store, entry, actor=OPERATOR)
    assert cases_of(store) == [case]

    save(store, "Who is Åsa Lindqvist?", expect="owner")
    hold = place_hold(store, actor=OPERATOR)
    erase_words(store, "Åsa Lindqvist")
    assert (cases_of(store), store.cases.count()) == ([case], 2)
    release_hold(store, hold.pk, actor=OPERATOR)
