"""A model's finished reply is asked for once, whatever happens afterwards."""

import os
import signal
import threading

import pytest

from tests.support.helpers import session, write
from tests.support.model_server import ModelServer, Says, plain_reader
from tests.system.faults.story import TOOLS, WAYS, memory, rest

FILLER = " It has been a long day, and the build was slow again." * 30


@pytest.fixture(scope="module")
def long_session(tmp_path_factory):
    said = [f"{verb} {tool} {when}.{FILLER}" for tool in TOOLS for verb, when in WAYS][:14]
    return write(tmp_path_factory.mktemp("long") / "long.json", session(*said, id="long", day=9))


@pytest.fixture
def model():
    def answer(asked):
        """A reply that runs out of room is paid for too."""
        return plain_reader(asked) if asked.is_judging or len(asked.turns) < 13 else Says("{", "max_tokens")

    with ModelServer(answer) as server:
        yield server


@pytest.fixture
def site_of(model, long_session):
    def site_of(stage, **options):
        site = stage.site(**model.settings("anthropic"), model_context_tokens=12_000, **options)
        site.json("ingest", long_session)
        model.asked.clear()
        return site

    return site_of


def undisturbed(site, model):
    with site:
        site.json("dream")
        assert len(model.readings) > 3
        assert site.sql("SELECT outcome FROM reviewapp_modelcall ORDER BY id")[0] == ("truncated",)
        assert len(model.asked) > len(model.readings)  # the judge's
        return len(model.asked), memory(site)


def kill(pid, _):
    os.kill(pid, signal.SIGKILL)


def test_a_dream_is_killed_between_chunks_and_again_before_publishing(stage, site_of, model):
    expected = undisturbed(site_of(stage), model)
    with site_of(stage, lease_seconds=3600) as site:
        for table, step, asked in (("modelcall", 4, 3), ("change", 1, expected[0])):
            site.gate.plan("command", [step], kill, only=f'INSERT INTO "reviewapp_{table}"')
            assert (site.run("dream").status, len(model.asked)) == (-signal.SIGKILL, asked)
        site.json("dream")
        assert (len(model.asked), memory(site)) == expected
        assert site.json("verify") == {"findings": []}


def answer_during(model, site, begin, end):
    """Has the second reply arrive during an outage."""
    has_begun, answer = threading.Event(), model.answer

    def answer_in_outage(asked):
        begin()
        has_begun.set()
        return answer(asked)

    model.script = [answer, answer_in_outage]
    site.post("dream/")
    try:
        site.until(lambda: has_begun.is_set() and "A model's reply is paid for" in site.log())
    finally:
        end()


def test_a_reply_waits_for_the_database(deployment, postgresql, site_of, model):
    expected = undisturbed(site_of(deployment), model)
    with site_of(deployment, lease_seconds=45) as site:
        site.serve("web", "worker", "beat")
        site.sign_in()
        answer_during(model, site, postgresql.stop, postgresql.start)
        rest(site)
        assert (len(model.asked), memory(site)) == expected


def test_up_outlasts_a_full_disk_and_a_kill_on_the_embedded_broker(stage, disk, site_of, model):
    requests, remembered = undisturbed(site_of(stage), model)
    with site_of(stage, home=disk.home, lease_seconds=45) as site:

        def killing(asked, answer=model.answer):
            if len(model.asked) == requests:
                os.killpg(site.service("up").pid, signal.SIGKILL)
            return answer(asked)

        model.answer = killing
        site.serve("up")
        site.sign_in()
        answer_during(model, site, disk.fill, disk.free)
        rest(site)
        assert "The disk is full" in site.log()
        assert (len(model.asked), memory(site)) == (requests + 1, remembered)  # one was out, and never came back
        assert site.json("verify") == {"findings": []}
