import re
import tomllib

import pytest
import requests
from django.conf import settings
from django.test import Client

from memoryapp.access.permissions import OPERATOR, Actor
from memoryapp.accounts.signin import issue_link
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.errors import Forbidden
from memoryapp.db.jobs import due_jobs
from memoryapp.views.middleware import number_in
from reviewapp.installation.model_settings import follow_file
from reviewapp.spending.choosing import Choice, choose_provider, settings_stamp
from tests.support.helpers import RULE, session, wait_for, write
from tests.support.model_server import KEY, ModelServer
from workers.runner import run_job

PAGE = "/s/default/settings/model/"


@pytest.fixture
def operator(store):
    client = Client()
    client.get(f"/sign-in/{issue_link(OPERATOR.name)}/")
    return client


@pytest.fixture
def config(store):
    return settings.HOME / "config.toml"


def words(response):
    return " ".join(re.sub(r"<[^>]+>", "", response.text).split())


def stamp_on(response):
    return re.search(r'name="stamp" value="(\d+)"', response.text)[1]


def save(client, provider, stamp=None, test=False, **fields):
    data = {f"{provider}-{name}": value for name, value in fields.items()} | ({"test": ""} if test else {})
    return client.post(PAGE, {"provider": provider, "stamp": stamp or stamp_on(client.get(PAGE)), **data}, follow=True)


def work():
    for job in due_jobs().filter(task="check_model"):
        run_job(job.pk)


def test_the_operator_chooses_and_tests_and_never_sees_the_key_again(operator, store, hand_in, config):
    other = ensure_store("other")
    hand_in(session(RULE))
    assert re.search(r"anthropic .*? About \d+ requests and [\d,]+ tokens for \$0\.\d+", words(operator.get(PAGE)))
    with ModelServer(lambda asked: {"ready": True}) as server:
        saved = save(operator, "openai", base_url=f"{server.url}/v1", api_key=KEY, test=True)
        assert "The test waits for a worker" in words(saved)
        work()
        assert "The test passed" in words(operator.get(PAGE))
        assert tomllib.loads(config.read_text()) == server.settings("openai")

        refused = save(operator, "openai", base_url="nowhere", api_key=KEY)
        assert refused.status_code == 400
        failing = save(operator, "openai", base_url=f"{server.url}/v1", api_key="wrong-key", test=True)
        assert "The test passed" not in words(failing)
        work()
        assert "did not accept the key" in words(operator.get(PAGE, headers={"HX-Request": "true"}))
    assert KEY not in saved.text + refused.text + failing.text + str(list(store.audit_events.values()))
    event = other.audit_events.filter(action="model.chosen").first()
    assert (event.user.username, event.details["provider"], event.details["was"]) == ("operator", "openai", "builtin")


def test_an_owner_is_neither_offered_nor_allowed_the_choice(operator, user_with, config):
    owner = Client()
    owner.force_login(user := user_with("owner"))
    assert (PAGE in operator.get("/s/default/settings/").text, PAGE in owner.get("/s/default/settings/").text) == (1, 0)
    assert save(owner, "handoff", stamp=settings_stamp()).status_code == 403
    with pytest.raises(Forbidden):
        choose_provider(Choice("handoff"), actor=Actor.of(user), seen=settings_stamp())
    assert not config.exists()


def test_a_form_from_before_the_file_changed_is_refused(operator, config):
    stamp = stamp_on(operator.get(PAGE))
    write(config, 'model_provider = "handoff"\n')
    shown = words(save(operator, "builtin", stamp))
    assert "nothing was done" in shown
    assert "Dreams use handoff" in shown
    assert config.read_text() == 'model_provider = "handoff"\n'


def test_a_fresh_form_is_taken_whatever_the_settings_are(configure):
    for number in range(100):
        configure(analyze_model=f"model-{number}")
        assert number_in({"stamp": str(settings_stamp())}, "stamp") == settings_stamp()


def test_a_key_stays_with_its_provider_and_address(operator, config):
    address, shown = "http://ada:hush@127.0.0.1:9/v1", "http://127.0.0.1:9/v1"
    write(config, 'model_provider = "openai"  # mine\norganize_model = "big"  # the slow one\nworker_threads = 3\n')
    assert "hush" not in save(operator, "openai", base_url=address, api_key=KEY).text
    save(operator, "openai", base_url=shown, model="small")
    assert (settings.CONFIG.model_base_url, settings.CONFIG.model_api_key) == (address, KEY)
    save(operator, "openai", base_url="http://127.0.0.1:8/v1")
    assert (settings.CONFIG.model_api_key, KEY in config.read_text()) == ("", False)

    save(operator, "openai", base_url=shown, api_key=KEY)
    assert "needs model_api_key" in words(save(operator, "anthropic"))
    save(operator, "handoff")
    assert tomllib.loads(config.read_text()) == {"model_provider": "handoff", "worker_threads": 3}
    assert config.read_text().startswith('model_provider = "handoff"  # mine\n# organize_model = "big"  # the slow one')
    assert KEY not in config.read_text()


def test_the_page_says_when_a_variable_fixes_the_provider(operator, config, monkeypatch):
    monkeypatch.setenv("DREAMDESK_MODEL_PROVIDER", "builtin")
    assert "DREAMDESK_MODEL_PROVIDER fixes the provider" in words(operator.get(PAGE))
    assert (save(operator, "handoff").status_code, config.exists()) == (400, False)


def test_a_worker_with_other_settings_says_so_and_sends_nothing(operator, store, configure):
    with ModelServer() as server:
        save(operator, "openai", base_url=f"{server.url}/v1", test=True)
        configure(analyze_model="another")
        work()
    assert "the worker has other model settings" in store.jobs.get(task="check_model").error
    assert server.asked == []


def test_a_running_process_follows_only_the_model_settings_of_a_sound_file(config):
    write(config, 'model_provider = "handoff"\nworker_threads = 9\n')
    follow_file()
    write(config, 'model_provider = "buil')
    follow_file()
    assert (settings.CONFIG.model_provider, settings.CONFIG.worker_threads) == ("handoff", 2)


def test_a_running_console_and_its_worker_take_up_what_setup_chose(desk, tmp_path):
    with desk.up() as up, ModelServer(lambda asked: {"ready": True}) as server, requests.Session() as browser:
        browser.get(up.link)
        flags = ("--provider", "openai", "--base-url", f"{server.url}/v1", "--key-file", write(tmp_path / "key", KEY))
        desk.json("setup", write(tmp_path / "1.json", session(RULE)), "--yes", "--no-dream", "--no-connect", *flags)
        page = browser.get(up.address + PAGE)
        assert "Dreams use openai" in words(page)
        form = {"stamp": stamp_on(page), "csrfmiddlewaretoken": browser.cookies["dreamdesk_csrf"]}
        browser.post(f"{up.address}{PAGE}test/", form)
        ended = wait_for(lambda: re.search("The test (passed|failed).*", words(browser.get(up.address + PAGE))))
        assert (ended[1], len(server.asked)) == ("passed", 2), ended[0]


def test_pages_say_that_a_dream_had_no_model_and_what_to_do(operator, store, dream_over, user_with):
    reviewer = Client()
    reviewer.force_login(user_with("reviewer"))
    [change] = dream_over(session(RULE))
    for path in ("/inbox/", "/s/default/", "/s/default/review/", f"/s/default/dreams/{change.dream_id}/"):
        assert re.search("without a model, .*? Choose a model", words(operator.get(path))), path
        assert "The operator can choose one" in words(reviewer.get(path)), path

    page = save(operator, "handoff")
    assert "Have the model read its sources" in words(operator.get("/s/default/review/"))
    assert "1 source of this store was read without a model" in words(page)
    for _ in range(2):
        operator.post(f"{PAGE}dream/", {"stamp": stamp_on(page), "again": ""})
    assert list(store.dreams.filter(is_again=True).values_list("analyzer", "attempt")) == [("handoff", 1)]
    assert "Finish it with builtin" in words(save(operator, "builtin"))
