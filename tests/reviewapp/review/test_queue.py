"""The reviewer's pages as plain requests. `test_reviewing` has them in a browser."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memoryapp.access.permissions import OPERATOR
from memoryapp.accounts.stores import ensure_store, grant_role
from memoryapp.models import Turn
from reviewapp.dreams.lifecycle import start_dream
from reviewapp.review.cards import reworded
from reviewapp.review.decisions import approve, approve_all, pending_changes
from reviewapp.review.queue_order import Section, outline
from tests.support.helpers import OTHER_RULE, RULE, session
from tests.support.large_stores import build_store
from tests.support.proposals import NEW, OLD, memory, one_of_each, propose, quarantine, remember, state_of

QUEUE = "/s/default/review/"


@pytest.fixture
def rita(client, user_with):
    client.force_login(user_with("reviewer", "rita"))
    return client


def at(change, action=""):
    return f"/s/default/changes/{change.pk}/{action}{'/' * bool(action)}"


def listed(response):
    return [int(pk) for pk in re.findall(r'data-change="(\d+)"', response.text)]


def test_risk_comes_first_and_then_pages_by_their_most_valuable_change(store, rita):
    record = propose(store, "Mended the build.", "record", page="sessions/2026-03/1.md", value=1)
    slight, fair = propose(store, "One.", value=0.1), propose(store, "Two.", page="notes/a.md", value=0.5)
    best, risky, planted = propose(store, "Three.", value=0.9), propose(store, "Four.", risk="high"), quarantine(store)
    assert listed(rita.get(QUEUE)) == [each.pk for each in (planted, risky, best, slight, fair, record)]


def test_a_long_queue_has_its_thirty_most_valuable_first_and_pages_through_all(store, rita):
    build_store(entries=60, versions=2, pending=100)
    places = outline(pending_changes(store))
    best = store.changes.filter(state="pending", risk="low").order_by("-value")[:30]
    assert {place.change_id for place in places if place.section == Section.VALUABLE} == {each.pk for each in best}
    paged = [pk for start in range(0, 100, 20) for pk in listed(rita.get(QUEUE, {"start": start}))]
    assert paged == [place.change_id for place in places]
    assert listed(rita.get(QUEUE, {"page": 2})) == paged[20:40]
    assert listed(rita.get(QUEUE, {"start": "9" * 30, "dream": "x", "op": "", "q": "\0"})) == paged[:20]


def test_every_operation_has_a_card_that_says_what_it_does(store, rita):
    told = {
        "quarantined": "audit@example.net⟦U+200B⟧",
        "conflict": "Keep the new",
        "supersede": "<code>shipctl <b>rollback</b> --to stable</code>",
        "resembling": "That was a joke",
        "add": "failed on a stale lock",
        "reinforce": "More evidence for",
        "stale": "as stale",
        "expire": "out of recall",
        "move": "from <code>knowledge/billing.md</code> to <code>knowledge/tax.md</code>",
        "merge": "<code>knowledge/bills.md</code> (1 entry)",
        "link": "Link (related): Refunds are rounded",
        "record": "deep recall",
    }
    changes, queue = one_of_each(store), rita.get(QUEUE).text
    for name, change in changes.items():
        assert told[name] in queue, name
        assert told[name] in rita.get(at(change)).text, name
    assert "MOVED TO" in rita.get(at(changes["merge"]), headers={"HX-Request": "true"}).text
    approve_all(store, actor=OPERATOR)
    assert ["data-undoes" in rita.get(at(change)).text for change in changes.values()].count(True) == len(changes) - 1


def test_filters_and_old_changes(store, rita):
    with time_machine.travel(timezone.now() - timedelta(days=9)):
        old = propose(store, RULE)
    risky = propose(store, OLD, risk="high", content={"project": "borealis"})
    for query in ({"show": "high"}, {"project": "borealis"}, {"q": "PORT gateway 8080"}, {"dream": risky.dream_id}):
        assert listed(rita.get(QUEUE, query)) == [risky.pk]
    assert listed(rita.get(QUEUE, {"show": "old"})) == [old.pk]
    assert rita.get(QUEUE).text.count("waiting 9 days") == 1
    assert "No change matches" in rita.get(QUEUE, {"op": "merge"}).text


def test_the_empty_states_differ(store, rita, hand_in, dream_over):
    def heading():
        return re.search(r'class="empty">.*?<h2>(.*?)</h2>', rita.get(QUEUE).text, re.S)[1]

    assert heading() == "No dream yet"
    hand_in(session(RULE))
    dream = start_dream(store, actor=OPERATOR)
    assert heading() == "Dreaming…"
    dream_over()
    approve_all(store, actor=OPERATOR)
    assert heading() == "All reviewed"
    store.dreams.create(branch="dream/next", state="done")
    assert heading() == "The last dream found nothing to propose"
    store.dreams.exclude(pk=dream.pk).update(state="failed", error="The key was refused.")
    assert heading() == "The last dream failed"


def test_an_outdated_card_shows_what_changed(store, rita):
    entry = remember(store, OLD)
    waiting = propose(store, "The gateway has no port.", "supersede", entry)
    approve(store, [propose(store, None, "reinforce", entry).pk], actor=OPERATOR, text=NEW)
    html = rita.get(QUEUE).text
    assert "<ins>The gateway listens on port <b>9090</b>.</ins>" in html
    assert "Send to the next dream" in html
    assert "its entry has changed since" in rita.post(at(waiting, "approve"), follow=True).text


def test_a_quote_whose_turn_is_gone_says_so(store, rita):
    propose(store, RULE)
    Turn.objects.all().delete()
    assert "no longer has the turn around this quote" in rita.get(QUEUE).text


def test_a_double_click_has_one_effect_and_says_so(store, rita):
    change = propose(store, RULE)
    first, second = (rita.post(at(change, "approve"), follow=True).text for _ in range(2))
    assert "Approved change" in first
    assert "rita has already approved it" in second
    assert store.versions.count() == 2


def test_a_plain_form_goes_on_to_the_next_change_and_keeps_the_filter(store, rita):
    _, second, third = (propose(store, text) for text in (RULE, OTHER_RULE, OLD))
    answer = rita.post(at(second, "reject"), {"back": "op=add", "stock": "Wrong", "reason": "See the notes"})
    assert answer.url == f"{QUEUE}?op=add#change-{third.pk}"
    assert (state_of(second), second.reason) == ("rejected", "Wrong. See the notes")


def test_a_refused_edit_is_shown_again_as_typed(store, rita):
    response = rita.post(at(propose(store, RULE), "approve"), {"text": "long " * 101})
    assert response.status_code == 400
    assert "Shorten it to 500" in response.text
    assert "long " * 101 in response.text


def test_a_preview_writes_nothing(store, rita):
    change = propose(store, OLD)
    assert "port <b>9090</b>" in rita.post(at(change, "preview"), {"text": NEW}).text
    assert (state_of(change), change.edited_text) == ("pending", "")


def test_a_quarantined_change_needs_its_box_ticked_on_every_route(store, rita):
    planted = quarantine(store, NEW, op="conflict", target=remember(store, OLD))
    for action, form in (("approve", {}), ("approve", {"text": RULE}), ("resolve", {"keep": "new"})):
        assert rita.post(at(planted, action), form).status_code == 400
    rita.post(f"{QUEUE}bulk/", {"ids": planted.pk, "confirmed": "", "deliberate": "on"})
    assert state_of(planted) == "pending"
    rita.post(at(planted, "approve"), {"deliberate": "on"})
    assert state_of(planted) == "approved"


def test_bulk_asks_first_and_acts_only_on_what_it_listed(store, rita):
    first, second, _ = propose(store, RULE), propose(store, OLD), quarantine(store)
    asked = rita.post(f"{QUEUE}bulk/", {"matching": "", "action": "approve"})
    assert "Approve 2 changes?" in asked.text
    assert "1 will be skipped" in asked.text
    assert memory(store) == {}
    propose(store, "It came in meanwhile.")
    approve(store, [second.pk], actor=OPERATOR)
    done = rita.post(f"{QUEUE}bulk/", {"ids": asked.context["ids"], "confirmed": ""}, follow=True).text
    assert f"Approved change {first.pk}. Skipped change {second.pk}: operator has already approved it." in done
    assert memory(store).keys() == {RULE, OLD}
    assert "Nothing is selected" in rita.post(f"{QUEUE}bulk/", follow=True).text


def test_another_stores_change_cannot_be_named_in_a_form(store, rita):
    theirs, ours = propose(ensure_store("other"), OLD), propose(store, RULE)
    for route, form in (("bulk", {}), ("bulk", {"action": "reject"}), ("bulk", {"confirmed": ""}), ("undo", {})):
        assert rita.post(f"{QUEUE}{route}/", {"ids": theirs.pk, **form}).status_code == 404
    answer = rita.post(at(ours, "approve"), {"shown": f"{theirs.pk}.0"}, headers={"HX-Request": "true"})
    assert OLD not in answer.text


def test_a_dreams_page_accounts_for_every_source_and_claim(store, rita, dream_over):
    dream_over(session(RULE), session(OTHER_RULE, id="s2"), session(OLD, id="s3"))
    dream = store.dreams.get()
    failed, skipped, read = dream.readings.order_by("pk")
    dream.readings.filter(pk=failed.pk).update(state="failed", error="The model refused it.")
    dream.readings.filter(pk=skipped.pk).update(state="skipped", error="The cap was reached.")
    dream.readings.filter(pk=read.pk).update(model="small-1", input_tokens=12000, cost_usd="0.25")
    store.sources.filter(pk=failed.source_id).update(failed_nights=3, turns_read=0)
    dream.dropped_claims.create(source=read.source, text="An invented claim.", reason="its quote is not there")
    html = rita.get(f"/s/default/dreams/{dream.pk}/").text
    for words in ("The model refused it.", "The cap was reached.", "parked", "small-1", "12,000", "$0.25", "built-in"):
        assert words in html
    assert "An invented claim." in rita.get(f"/s/default/dreams/{dream.pk}/", {"show": "dropped"}).text
    assert "Parked sources" in rita.get("/s/default/dreams/").text


def test_dream_now_starts_one_dream_however_often_it_is_pressed(store, rita, hand_in):
    hand_in(session(RULE))
    assert "No cost" in rita.get("/s/default/dreams/").text
    urls = {rita.post("/s/default/dream/", {"watch": ""}).url for _ in range(2)}
    dream = store.dreams.get()
    assert (urls, dream.attempt) == ({f"/s/default/dreams/{dream.pk}/"}, 1)


def test_the_inbox_counts_only_queues_that_the_role_may_see(store, rita):
    propose(store, RULE)
    for name, role in (("joined", "member"), ("hidden", None)):
        quarantine(ensure_store(name))
        if role:
            grant_role(ensure_store(name), "rita", role, actor=OPERATOR)
    html = rita.get("/").text
    assert "1 change waits in 1 store." in html
    assert ("joined" in html, "/s/hidden/" in html, "quarantined" in html) == (True, False, False)


def test_marks_nest_with_code_spans_and_markup_stays_text():
    assert reworded("Use <i> and `a b` here now", "Use <i> and `a c` there now")[1] == (
        "Use &lt;i&gt; and <code>a <b>c</b></code> <b>there</b> now"
    )
    assert reworded("网关监听端口八十", "网关监听端口九十")[1] == "网关监听端口<b>九</b>十"


def test_a_quotes_context_is_cut_between_words(store, rita, dream_over):
    dream_over(session(f"{'Lovely weather. ' * 20}{RULE} {'Splendid indeed. ' * 20}"))
    before, after = re.search(rf">([^>]*)<mark>{RULE}</mark>([^<]*)<", rita.get(QUEUE, {"op": "add"}).text).groups()
    assert before.split()[0] in ("…Lovely", "…weather.")
    assert after.split()[-1] in ("Splendid…", "indeed.…")


@pytest.mark.parametrize("op", ["supersede", "conflict"])
def test_a_card_names_every_side_of_a_dispute_that_it_would_retire(store, rita, op):
    old = remember(store, OLD)
    rival = remember(store, "The gateway listens on port 7001.", op="conflict", target=old)
    remember(store, "Invoices go to Leeds.", op="conflict", target=remember(store, "Invoices go to York."))
    change = propose(store, NEW, op, old)
    for url in (QUEUE, at(change)):
        assert re.findall(r"also retires</strong> .*?<q>(.*?)</q>", rita.get(url).text) == [rival.text]
    rita.post(at(change, "resolve" if op == "conflict" else "approve"), {"keep": "new"})
    assert {text for text, status in memory(store).items() if status == "superseded"} == {OLD, rival.text}
