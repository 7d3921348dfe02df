import socket
from dataclasses import replace

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryapp.access.permissions import OPERATOR, Actor, Grant, Right
from memoryapp.accounts.stores import ensure_store
from memoryapp.core.enums import Status
from memoryapp.core.errors import NotFound
from memoryapp.db import jobs
from memoryapp.models import EntryRevision, Store
from memoryapp.models.search import Indexed
from memoryapp.privacy import blocklist
from memoryapp.recall import catch_up, find, recall
from memoryapp.search import embedding_files, embeddings, invalidation
from memoryapp.search.ranking import Question, score_entries
from memoryapp.search.snapshots import Snapshot
from memoryapp.search.vectors import vectors_for
from memoryapp.serving.visibility import View
from tests.memoryapp.search.conftest import Memory
from tests.support.helpers import RULE, session, write
from workers.tasks import index


def _scores(entries, question, allowed):
    return score_entries(entries, question, entries.match(question.concepts, question.vector), allowed)


def test_a_read_is_logged_by_entry_and_token_and_its_question_only_on_request(memory):
    store, entry = memory.store, memory.add(RULE)
    agent = Actor("agent", grant=Grant(store.pk, frozenset({Right.READ}), token_id=7))
    memory.ask("linter")
    find(store, "linter")
    memory.ask("linter", actor=agent)
    [read] = store.recalls.all()
    assert (read.token, read.question, read.results, read.characters) == (7, "", 1, len(RULE))
    assert [each.entry_id for each in read.entries.all()] == [entry.id]

    Store.objects.update(logs_questions=True)
    blocklist.block(store, "Zed Quist", blocklist.Cause.ERASED, 1)
    secret = "AKIA" + "Q7ZK3MXW" * 2
    memory.ask(f"linter for zed quist with {secret}", actor=agent)
    kept = store.recalls.latest("pk").question
    assert kept.startswith("linter for █████████ with [REDACTED")
    with pytest.raises(NotFound):
        recall(ensure_store("other"), "linter", actor=agent)


def test_a_view_shows_the_past_or_the_pending_and_writes_nothing(memory):
    old, gone = memory.add_all("The port is 80.", "The port was Zed's idea.")
    then = memory.store.version
    [now, *_] = memory.commit(
        memory.draft("The port is 81."), replace(old, status=Status.SUPERSEDED), replace(gone, status=Status.FORGOTTEN)
    )
    pending = (replace(now, status=Status.SUPERSEDED), memory.draft("The port is 82."))
    with CaptureQueriesContext(connection) as queries:
        assert memory.ask("port", view=View(then), actor=OPERATOR) == [old.text]
        assert memory.ask("port", view=View(pending=pending), actor=OPERATOR, deep=True) == ["The port is 82."]
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    assert memory.ask("port") == [now.text]


def test_another_store_changes_no_score(memory):
    def scores():
        invalidation.purge(memory.store)
        corpus = Snapshot(memory.store).corpus("revision")
        return _scores(corpus, Question("heron egret", None), np.ones(len(corpus), bool)).tolist()

    memory.add_all("A heron.", "An egret.")
    before, other = scores(), Memory(ensure_store("other"))
    other.add_all(*(f"Heron number {number}." for number in range(20)))
    assert len(other.ask("heron", top=30)) == 20
    assert scores() == before


def test_purge_drops_what_was_made_from_text_that_is_gone(memory, embedder):
    memory.add_all("Zed likes otters.", RULE)
    assert memory.ask("otters")
    EntryRevision.objects.filter(text__startswith="Zed").update(text="█")
    assert invalidation.scan(memory.store) == 1
    invalidation.purge(memory.store)
    assert (invalidation.scan(memory.store), Indexed.objects.count(), memory.ask("otters")) == (0, 1, [])


def test_vectors_are_the_same_stored_or_fresh(memory, embedder):
    entries = memory.add_all(RULE, "Herons nest in March.")
    fresh = vectors_for(memory.store, entries)
    assert not Indexed.objects.exists()
    catch_up(memory.store)
    assert np.array_equal(vectors_for(memory.store, entries), fresh)
    assert fresh[0] @ embedder([RULE])[0] > 0.999
    assert np.array_equal(embedder([*(f"Text {number}" for number in range(40)), RULE])[-1], embedder([RULE])[0])


def test_the_worker_makes_vectors_after_a_change_of_model(memory, embedder, store):
    memory.add(RULE)
    catch_up(store)
    Indexed.objects.update(model="another", vector=b"\1\2")
    invalidation.purge(store)
    index.tick()
    index.run(jobs.claim(store.jobs.get(task="index").pk))
    index.tick()
    assert (Indexed.objects.get().model, store.jobs.filter(task="index").count()) == (embedder.id, 1)


def test_without_its_model_search_is_lexical_and_says_so(memory, cli, configure, tmp_path):
    memory.add(RULE)
    write(tmp_path / "broken" / "tokenizer.json", "{")
    write(tmp_path / "broken" / "model.onnx", "no weights")
    for name, reason in (("off", "switched off"), ("/no/such", "neither"), (tmp_path / "broken", "cannot be used")):
        configure(embedding_model=str(name))
        done = cli("recall", "linter", "--json")
        assert [each["text"] for each in done.json] == [RULE]
        assert "lexical" in done.err
        assert reason in done.err


def test_a_hub_that_never_answers_is_waited_for_briefly_and_once(configure, monkeypatch, tmp_path):
    monkeypatch.setattr(embedding_files, "ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(embedding_files, "user_cache_path", lambda name: tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(
            "huggingface_hub.hf_hub_url", lambda *_, **__: f"http://127.0.0.1:{silent.getsockname()[1]}/"
        )
        configure(embedding_model="nobody/silent")
        assert embeddings.embedder() is None
    assert "download failed" in embeddings.problem()
    with pytest.raises(embedding_files.Unavailable, match="to try again at once"):
        embedding_files.locate("nobody/silent")


def test_an_approval_and_a_deletion_show_at_once_in_another_process(desk):
    desk.json("ingest", write(desk.folder / "s.json", session(RULE)))
    desk.json("dream")
    with desk.start("recall", "-", "--json") as asker:

        def answer():
            print("linter", file=asker.stdin, flush=True)
            return asker.stdout.readline()

        assert RULE not in answer()
        desk.json("approve", "--all")
        assert RULE in answer()
        desk.json("forget", desk.json("recall", "linter")[0]["id"])
        assert RULE not in answer()
