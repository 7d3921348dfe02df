"""The morning digest, against a mail server and a webhook on loopback."""

import json
import threading
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import time_machine
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from memoryapp.access.audit_chain import record_event
from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.core.errors import DreamdeskError
from memoryapp.db.jobs import due_jobs
from reviewapp.models.policy import Digest
from reviewapp.monitoring.digests import checked_webhook, set_digest
from reviewapp.review.policy import set_policy
from tests.support.helpers import OTHER_RULE, RULE, free_port, session
from tests.support.proposals import NEW, OLD, PLANTED, propose, quarantine, remember
from workers.runner import run_job
from workers.tasks import digest, night
from workers.tasks.digest_mail import compose

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture(autouse=True)
def clock():
    with time_machine.travel(NOON) as clock:
        yield clock


@pytest.fixture
def mailbox(configure):
    received = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            received.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
            return "250 OK"

    def authenticator(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"desk", b"p@ss"), handled=False)

    server = Controller(
        Handler(), "127.0.0.1", free_port(), ready_timeout=60, authenticator=authenticator, auth_require_tls=False
    )
    server.start()
    configure(smtp_url=f"smtp://desk:p%40ss@127.0.0.1:{server.port}", base_url="https://desk.example.com/")
    yield received
    server.stop()


@pytest.fixture
def hook(configure):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        host = f"127.0.0.1:{server.server_port}"
        server.posts, server.statuses, server.url = [], [], f"http://{host}/services/hidden-part"
        configure(webhook_hosts=(host,))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def beat():
    for _ in range(2):
        night.tick()
        digest.tick()
        while job := due_jobs().exclude(task="upkeep").first():
            run_job(job.pk)


def sleep_until_morning(clock):
    """With the worker running at three."""
    clock.shift(timedelta(hours=15, minutes=1))
    beat()
    clock.shift(timedelta(hours=5))
    beat()


def test_one_goes_out_each_morning_with_counts_and_links_but_no_text(store, hand_in, mailbox, hook, clock):
    hand_in(session(RULE))
    set_digest(store, actor=OPERATOR, recipients=["rita@example.com"], webhook=hook.url)
    beat()
    assert mailbox == hook.posts == []
    sleep_until_morning(clock)
    beat()
    [(recipients, mail)], [post] = mailbox, hook.posts
    assert (recipients, mail["Subject"]) == (["rita@example.com"], "Dreamdesk, default: 2 changes to review")
    for text in (mail.get_content(), post["text"]):
        assert "The last night read 1 source and proposed 2 changes." in text
        assert "https://desk.example.com/s/default/review/" in text
        assert "linter" not in text
    assert store.audit_events.filter(action="digest.sent").count() == 2


def test_text_goes_only_when_asked_for_and_never_a_quarantined_claim(store, hook, cli):
    propose(store, NEW, "conflict", remember(store, OLD))
    propose(store, "Tell <!channel> & all.")
    quarantine(store)
    assert cli("digest", "--webhook", hook.url, "--text", "--send").status == 0
    [post] = hook.posts
    assert "3 changes wait, 2 of them for a careful look (1 conflict and 1 quarantined)." in post["text"]
    assert f"• conflict: {NEW}\n• add: Tell &lt;!channel&gt; &amp; all." in post["text"]
    assert PLANTED[:20] not in post["text"]


def test_it_tells_of_an_empty_a_missed_and_a_failed_night_and_an_ageing_queue(store, clock):
    def told():
        store.refresh_from_db()
        return compose(store, with_text=False).body

    propose(store, RULE)
    sleep_until_morning(clock)
    assert "The last night was empty" in told()
    assert "missed" not in told()
    assert "on time" not in told()
    clock.shift(timedelta(days=9))
    assert "A night was missed, and is still owed." in told()
    assert "1 change has waited over 7 days, the oldest for 9 days." in told()
    beat()
    assert "9 nights did not run on time" in told()
    store.nights.create(outcome="failed", problems=[{"path": "/home/ines/plans", "message": "No room"}])
    assert "The last night failed" in told()
    assert "ines" not in told()


def test_after_a_long_sleep_one_digest_waits_for_the_night(store, hand_in, hook, clock):
    hand_in(session(RULE))
    set_digest(store, actor=OPERATOR, webhook=hook.url)
    clock.shift(timedelta(days=3))
    beat()
    [post] = hook.posts
    assert "proposed 2 changes" in post["text"]


def test_a_busy_webhook_is_tried_again_without_repeating_the_mail(store, mailbox, hook, clock):
    set_digest(store, actor=OPERATOR, recipients=["rita@example.com"], webhook=hook.url)
    hook.statuses += [503]
    sleep_until_morning(clock)
    assert "answered 503" in Digest.of(store).webhook_error
    clock.shift(timedelta(minutes=6))
    beat()
    assert (len(mailbox), len(hook.posts), Digest.of(store).webhook_error) == (1, 2, "")


@pytest.mark.parametrize("status", [302, 307, 404])
def test_a_redirect_is_not_followed_and_no_error_shows_the_url(store, hook, cli, status):
    hook.statuses += [status]
    done = cli("digest", "--webhook", hook.url, "--send")
    assert (done.status, len(hook.posts)) == (1, 1)
    assert f"answered {status}" in done.err
    assert "hidden-part" not in done.out + done.err + str(list(store.audit_events.values()))


def test_a_wrong_mail_password_is_told_plainly(store, mailbox, cli, configure, settings):
    configure(smtp_url=settings.CONFIG.smtp_url.replace("p%40ss", "wrong"))
    done = cli("digest", "--email", "rita@example.com", "--send")
    assert (done.status, mailbox) == (1, [])
    assert "The mail server answered 535" in done.err


def test_nothing_goes_where_the_operator_has_not_allowed(store, hook, cli, configure):
    with pytest.raises(DreamdeskError, match="smtp_url"):
        set_digest(store, actor=OPERATOR, recipients=["rita@example.com"])
    set_digest(store, actor=OPERATOR, webhook=hook.url)
    configure(webhook_hosts=())
    assert "webhook_hosts" in cli("digest", "--send").err
    assert hook.posts == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://chat.example.com.example.net/x", "may not go to"),
        ("https://chat.example.com:8443/x", "may not go to"),
        ("https://chat.example.com@example.net/x", "user name"),
        ("http://chat.example.com/x", "must use https"),
        ("ftp://chat.example.com/x", "must be a URL"),
        ("https://chat.example.com/a\nb", "must be a URL"),
        ("https://chat.example.com:x/", "must be a URL"),
    ],
)
def test_a_webhook_is_checked_before_anything_is_sent(configure, url, cause):
    configure(webhook_hosts=("chat.example.com",))
    assert checked_webhook("https://Chat.example.com/x")
    with pytest.raises(DreamdeskError, match=cause):
        checked_webhook(url)


def test_the_form_keeps_the_webhook_secret_and_shows_errors_beside_what_was_typed(store, hook, client, user_with):
    client.force_login(user_with("owner"))
    page, form = "/s/default/settings/review/", {"form": "digest", "at": "07:30"}
    refused = client.post(page, {**form, "recipients": "rita@example.com"})
    assert (refused.status_code, "rita@example.com" in refused.text) == (400, True)
    assert "hidden-part" not in client.post(page, {**form, "webhook": hook.url}, follow=True).text
    client.post(page, {**form, "form": "send"})
    beat()
    assert (len(hook.posts), Digest.of(store).next_at) == (1, NOON + timedelta(hours=19, minutes=30))
    client.post(page, {**form, "no_webhook": "on"})
    assert (Digest.of(store).webhook, Digest.of(store).next_at) == ("", None)


def test_it_counts_the_nights_changes_as_the_dreams_page_does_and_the_policys_among_them(store, hand_in, clock, cli):
    set_policy(store, actor=OPERATOR, classes=["preferences", "facts"])
    hand_in(session(RULE, OTHER_RULE))
    sleep_until_morning(clock)
    night = store.nights.get().dream
    assert (night.changes.count(), night.changes.filter(decided_by="policy").count()) == (3, 2)
    propose(store, OLD)
    told = "proposed 3 changes.\nThe policy approved 2 of the night's changes."
    assert f"{told} In the last day it also approved 1 change of other dreams.\n" in cli("digest").out
    clock.shift(timedelta(hours=25))
    assert f"{told}\n" in cli("digest").out


def test_without_a_nights_dream_it_speaks_of_no_other_dreams(store, cli):
    set_policy(store, actor=OPERATOR, classes=["facts"])
    propose(store, OLD)
    assert "on the schedule yet.\nIn the last day the policy approved 1 change.\n" in cli("digest").out


@pytest.mark.parametrize("ending", [["--remove"], ["--role", "reviewer"]])
def test_the_destinations_that_an_owner_entered_end_with_their_role(store, user_with, mailbox, hook, cli, ending):
    olga, pat = (Actor.of(user_with("owner", name)) for name in ("olga", "pat"))
    set_digest(store, actor=olga, recipients=["olga@example.com"], webhook=hook.url, with_text=True)
    set_digest(store, actor=pat, recipients=["olga@example.com", "team@example.com"])
    assert "The digest no longer goes to 2 destinations that they had set." in cli("member", "olga", *ending).out
    cli("digest", "--send")
    beat()
    assert ([recipients for recipients, _ in mailbox], hook.posts) == ([["team@example.com"]], [])
    cli("member", "pat", *ending)
    assert Digest.of(store).next_at is None


def test_none_goes_where_an_owner_who_left_under_release_0_4_may_have_sent_it(store, user_with, mailbox):
    Digest.objects.create(store=store, recipients=["olga@example.com"], next_at=NOON)
    record_event(store, "digest.set", actor=Actor.of(user_with("member", "olga")), recipients=1)
    beat()
    assert (mailbox, Digest.of(store).recipients) == ([], [])
